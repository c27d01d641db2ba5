//! What `report` writes for a paper: tidy tables, LaTeX and plots.

use serde_json::json;

use super::csv_rows;
use crate::support::Scratch;
use crate::support::written::{HOSTILE, Written, plugin};

#[test]
fn the_export_has_a_row_for_each_record_issue_and_comment() {
    let scratch = Scratch::new();
    Written::new("a", &[0.5, 0.0, 0.5]).unfinished(2, "outage").save(&scratch, "run/a");
    scratch.run("report run --export tables").exits(1).says("records.csv");
    let table = |name: &str, columns: &[&str]| {
        let rows = csv_rows(&scratch.read(&format!("tables/{name}.csv")));
        Vec::from_iter(rows.iter().map(|row| Vec::from_iter(columns.iter().map(|&it| row[it].as_str())).join(",")))
    };
    assert_eq!(
        table("records", &["task_id", "context", "status", "strict", "hits", "reviewer_cost_usd", "cause"]),
        [
            "private__000,A,scored,0.5,1,0.25,",
            "private__001,A,scored,0.0,0,0.25,",
            "private__002,A,unfinished,,,0.25,outage"
        ]
    );
    let issues = table("issues", &["issue_index", "label", "outcome", "comment_id", "body"]);
    assert_eq!(
        issues[..2],
        ["0,CONFIRMED,hit,c_1,private divides by zero", "1,FABRICATED,unmatched,,private invention"]
    );
    assert_eq!(issues.len(), 6);
    assert_eq!(
        table("comments", &["comment_id", "caught", "miss"]),
        ["c_1,true,", "c_2,false,unknown", "c_1,false,raised_not_matched", "c_2,false,unknown"]
    );
}

#[test]
fn latex_has_whole_tables_and_no_command_of_a_strangers() {
    let scratch = Scratch::new();
    Written::new("a", &[0.5; 3]).spelled_with(r"[x]\input{y}^^5c 5% & a_b").save(&scratch, "run/a");
    let latex = scratch.run("report run --format latex").exits(0).stdout;
    let name = r"{[}x{]}\textbackslash{}input\{y\}\textasciicircum{}\textasciicircum{}5c 5\% \& a\_b";
    assert!(latex.contains(&format!("1 & {name} & 0.333 & ")) && !latex.contains(r"\input"), "{latex}");
    assert_eq!(latex.matches(r"\begin{tabular}").count(), latex.matches(r"\bottomrule").count());
}

#[test]
fn plots_have_a_point_for_each_entry_and_budget() {
    let scratch = Scratch::new();
    let strategy = |budget: u32| json!({"kind": "strategy", "plugin": plugin("marked"), "budget": budget});
    for (name, folder) in [("a", "run/a"), (HOSTILE, "run/b")] {
        let written = Written::with_contexts(name, &[("marked@500", &[0.25; 2]), ("marked@8000", &[0.5; 2])]);
        written
            .set("/contexts/0/origin", strategy(500))
            .set("/contexts/1/origin", strategy(8000))
            .save(&scratch, folder);
    }
    let outside = json!({"kind": "reviews", "name": "c", "digest": plugin("c")["digest"]});
    Written::new("c", &[0.5; 3]).set("/reviewer", outside).save(&scratch, "run/c");
    scratch.run("report run --plots plots").exits(0).says("score-cost-2.svg is not written");
    let [cost, budget] = ["cost", "budget"].map(|name| scratch.read(&format!("plots/score-{name}.svg")));
    assert_eq!([&cost, &budget].map(|svg| svg.matches("<circle").count()), [2, 4]);
    assert!(budget.contains(">a, marked<") && budget.contains("logarithmic"), "{budget}");
    assert!(!cost.contains("<script") && !cost.contains("NaN"), "{cost}");
}
