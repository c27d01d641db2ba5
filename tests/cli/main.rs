//! Black-box tests of the command. They share one binary because linking is slow.

#[path = "../support/mod.rs"]
mod support;

mod adjudicate;
mod agreement;
mod batch;
mod builtins;
mod cache;
mod compare;
mod compatibility;
mod contexts;
mod dataset;
mod dataset_build;
mod dataset_pull;
mod doctor;
mod durability;
mod hub;
mod isolation;
mod judge;
mod layers;
mod links;
mod network;
mod plugin;
mod provider_faults;
mod providers;
mod replies;
mod report;
mod resume;
mod review;
mod reviews;
mod run;
mod sandbox;
mod score;
mod secrecy;
mod shards;
mod show;
mod sources;
mod sweeps;
mod verify;
