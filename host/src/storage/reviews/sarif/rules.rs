//! Which rule a result is of (3.27.5 to 3.27.7, 3.52), and what level that gives it (3.27.10).

use std::collections::HashMap;
use std::ptr;

use serde_json::Value;

use super::{at, items, number};

/// Null where the file has no such thing.
#[derive(Clone, Copy)]
pub struct Rule<'a> {
    pub descriptor: &'a Value,
    /// The driver, or the extension that has the rule.
    pub component: &'a Value,
    id: Option<&'a str>,
}

pub struct Rules<'a> {
    run: &'a Value,
    /// Each component's rules by their ids and guids. The driver comes first.
    components: Vec<(&'a Value, HashMap<&'a str, &'a Value>)>,
}

impl<'a> Rules<'a> {
    pub fn of(run: &'a Value) -> Self {
        let named = |component: &'a Value| {
            let names =
                |rule: &'a Value| ["id", "guid"].into_iter().filter_map(move |key| Some((rule[key].as_str()?, rule)));
            (component, items(&component["rules"]).iter().rev().flat_map(names).collect())
        };
        let components = [&run["tool"]["driver"]].into_iter().chain(items(&run["tool"]["extensions"]));
        Self { run, components: components.map(named).collect() }
    }

    pub fn of_result(&self, result: &'a Value) -> Rule<'a> {
        let reference = &result["rule"];
        let index = Some(&result["ruleIndex"]).filter(|index| number(index).is_some()).unwrap_or(&reference["index"]);
        self.find(reference, result["ruleId"].as_str().or(reference["id"].as_str()), index)
    }

    pub fn level(&self, result: &'a Value, rule: Rule<'a>) -> &'a str {
        let is_failure = result["kind"].as_str().is_none_or(|kind| kind == "fail");
        let stated = result["level"].as_str().or((!is_failure).then_some("none"));
        let default = || rule.descriptor["defaultConfiguration"]["level"].as_str();
        stated.or_else(|| self.overridden_level(result, rule)).or_else(default).unwrap_or("warning")
    }

    fn overridden_level(&self, result: &Value, rule: Rule) -> Option<&'a str> {
        // A run's only invocation need not be named (3.48.6).
        let invocation = match (items(&self.run["invocations"]), &result["provenance"]["invocationIndex"]) {
            ([only], Value::Null) => only,
            (_, index) => at(&self.run["invocations"], index)?,
        };
        items(&invocation["ruleConfigurationOverrides"]).iter().find_map(|change| {
            let reference = &change["descriptor"];
            let changed = self.find(reference, reference["id"].as_str(), &reference["index"]);
            let is_same = match rule.descriptor {
                Value::Null => rule.id.is_some() && changed.id == rule.id,
                descriptor => ptr::eq(descriptor, changed.descriptor),
            };
            change["configuration"]["level"].as_str().filter(|_| is_same)
        })
    }

    fn find(&self, reference: &Value, id: Option<&'a str>, index: &Value) -> Rule<'a> {
        let wanted = &reference["toolComponent"];
        let is_wanted = |component: &Value| match at(&self.run["tool"]["extensions"], &wanted["index"]) {
            Some(extension) => ptr::eq(extension, component),
            None => ["guid", "name"]
                .into_iter()
                .find(|key| wanted[key].is_string())
                .is_none_or(|key| wanted[key] == component[key]),
        };
        // A result's id may be its rule's and one more part, as `Q1/b` is of `Q1`.
        let ids = [id, id.and_then(|id| Some(id.rsplit_once('/')?.0))];
        let has_id = |rule: &&Value| id.is_none() || ids.contains(&rule["id"].as_str());
        let mut components = self.components.iter().filter(|(component, _)| is_wanted(component));
        let found = components.find_map(|(component, by_name)| {
            let mut names = [reference["guid"].as_str()].into_iter().chain(ids).flatten();
            let indexed = at(&component["rules"], index).filter(has_id);
            Some((indexed.or_else(|| names.find_map(|name| by_name.get(name).copied()))?, *component))
        });
        let (descriptor, component) = found.unwrap_or((&Value::Null, &self.run["tool"]["driver"]));
        Rule { descriptor, component, id }
    }
}
