//! Reaching a provider: Azure, headers, proxies and certificates.

use std::net::TcpListener;
use std::sync::Arc;
use std::time::Instant;

use rustls::pki_types::PrivateKeyDer;
use serde_json::json;

use crate::support::provider::{Call, KEY, ONE_TASK, Provider, files, the_record};
use crate::support::server::{Response, read_request, write_response};
use crate::support::{Output, Scratch};

#[test]
fn speaks_both_of_azures_apis_with_a_key_or_a_token() {
    let dated = "/openai/deployments/mine/chat/completions?api-version=2024-10-21";
    let (key, token) = (("AZURE_OPENAI_API_KEY", "api-key", ""), ("AZURE_OPENAI_AD_TOKEN", "authorization", "Bearer "));
    for (ending, version, (variable, header, scheme), path) in [
        ("/", "2024-10-21", key, dated),
        (dated, "", token, dated),
        ("", "", key, "/openai/v1/chat/completions"),
        ("/openai/v1/", "2024-10-21", token, "/openai/v1/chat/completions"),
        ("/openai/responses?api-version=2025-04-01", "", key, "/openai/responses?api-version=2025-04-01"),
    ] {
        let (scratch, provider) = (Scratch::new(), Provider::start());
        let mut command = scratch.command(&format!("{ONE_TASK} --model azure/mine"));
        command.env("AZURE_OPENAI_ENDPOINT", provider.url() + ending).env("OPENAI_API_VERSION", version);
        Output::of(command.env(variable, KEY)).exits(0);
        let request = &provider.calls()[0].request;
        assert_eq!((request.path.as_str(), &request.headers[header]), (path, &format!("{scheme}{KEY}")));
        assert_eq!(request.headers.values().filter(|value| value.contains(KEY)).count(), 1);
    }
}

#[test]
fn headers_go_to_their_own_provider_and_are_as_secret_as_keys() {
    let provider =
        Provider::scripted(|call| call.reply(&json!([{"body": format!("{:?}", call.request.headers)}]).to_string()));
    let scratch = Scratch::new();
    scratch
        .write("models.yaml", "providers:\n  anthropic: {headers: {X-Team: hush-file}, headers_env: {X-Pass: PASS}}");
    let mut command =
        provider.command(&scratch, &format!("{ONE_TASK} --models models.yaml --model openai/o anthropic/a"));
    command.env("OPENAI_CUSTOM_HEADERS", "X-Gate: Bearer hush-gate\r\n\nX-Two: a:b").env("OPENAI_ORG_ID", "hush-org1");
    let output = Output::of(command.env("OPENAI_PROJECT_ID", "hush-project").env("PASS", "hush-pass")).exits(0);

    let headers = |model| provider.calls().into_iter().find(|call| call.model() == model).unwrap().request.headers;
    let (openai, anthropic) = (headers("o"), headers("a"));
    let sent = ["x-gate", "x-two", "openai-organization", "openai-project"].map(|name| &openai[name]);
    assert_eq!(sent, ["Bearer hush-gate", "a:b", "hush-org1", "hush-project"]);
    assert_eq!([&anthropic["x-team"], &anthropic["x-pass"]], ["hush-file", "hush-pass"]);
    assert!(!anthropic.contains_key("x-gate") && !openai.contains_key("x-team"));
    let everything = output.stdout + &output.stderr + &files(&scratch.path("out")).into_values().collect::<String>();
    assert!(everything.contains("[key]") && !everything.contains("hush"));

    let output = Output::of(command.env("OPENAI_CUSTOM_HEADERS", "hush-bare")).exits(2).says("`Name: value`");
    assert!(!output.stderr.contains("hush"));
}

#[test]
fn a_proxy_carries_the_calls_and_its_refusal_is_a_fault_of_the_set_up() {
    let proxy = Provider::scripted(|call| match call.request.headers.get("proxy-authorization") {
        Some(_) => call.usual(),
        None => Response::new(407, ""),
    });
    let through = |address: String| {
        let scratch = Scratch::new();
        let mut command = proxy.command(&scratch, &format!("{ONE_TASK} --model openai/m"));
        command.env("OPENAI_BASE_URL", "http://models.invalid/v1").env_remove("NO_PROXY").env_remove("no_proxy");
        Output::of(command.env("HTTP_PROXY", &address).env("http_proxy", &address))
    };
    through(proxy.url()).exits(1).says("HTTP_PROXY");
    through(proxy.url().replace("//", "//ann:word@")).exits(0);
    let paths: Vec<_> = proxy.calls().into_iter().map(|call| call.request.path).collect();
    assert_eq!(paths, ["http://models.invalid/v1/chat/completions"; 2]);
}

/// A model behind TLS. Gives its address, and the PEM of the private authority that signed its certificate.
fn private_server() -> (String, String) {
    let mut authority = rcgen::CertificateParams::default();
    authority.is_ca = rcgen::IsCa::Ca(rcgen::BasicConstraints::Unconstrained);
    authority.distinguished_name.push(rcgen::DnType::CommonName, "A private authority");
    let authority = rcgen::CertifiedIssuer::self_signed(authority, rcgen::KeyPair::generate().unwrap()).unwrap();
    let key = rcgen::KeyPair::generate().unwrap();
    let certificate = rcgen::CertificateParams::new(["127.0.0.1".into()]).unwrap().signed_by(&key, &authority).unwrap();
    let config = rustls::ServerConfig::builder_with_provider(rustls::crypto::aws_lc_rs::default_provider().into());
    let config = config.with_safe_default_protocol_versions().unwrap().with_no_client_auth();
    let key = PrivateKeyDer::Pkcs8(key.serialize_der().into());
    let config = Arc::new(config.with_single_cert(vec![certificate.der().clone()], key).unwrap());

    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = format!("https://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for socket in listener.incoming().flatten() {
            let mut stream = rustls::StreamOwned::new(rustls::ServerConnection::new(config.clone()).unwrap(), socket);
            if let Some(request) = read_request(&mut stream) {
                let call = Call { number: 0, at: Instant::now(), body: request.json(), request };
                write_response(&mut stream, &call.usual()).unwrap();
            }
        }
    });
    (address, authority.pem())
}

#[test]
fn a_private_authority_is_named_as_the_cause_and_can_be_trusted() {
    let (scratch, (address, authority)) = (Scratch::new(), private_server());
    scratch.write("ca.pem", authority);
    scratch.write("empty.pem", "");
    let trusting = |file: &str| {
        let mut command = scratch.command(&format!("{ONE_TASK} --model openai/m"));
        Output::of(command.env("OPENAI_BASE_URL", &address).env("REVIEWBOX_CA_FILE", file))
    };
    assert!(!trusting("").exits(1).says("REVIEWBOX_CA_FILE").stderr.contains("retrying"));
    trusting("empty.pem").exits(2).says("no certificate");
    trusting("absent.pem").exits(2).says("absent.pem");
    trusting("ca.pem").exits(0);
    assert_eq!(the_record(&scratch)["status"], "scored");

    if cfg!(target_os = "linux") {
        let mut command = scratch.command(&format!("{ONE_TASK} --model openai/another"));
        Output::of(command.env("OPENAI_BASE_URL", &address).env("SSL_CERT_FILE", "ca.pem")).exits(0);
    }
}
