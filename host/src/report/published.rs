//! The results in the benchmark's paper, for showing beside one's own.

use serde::Serialize;

use super::document::{Column, Document, Kind, decimal, percent};

const CAPTION: &str = "From the SWE-PRBench paper (Deepak Kumar, arXiv 2603.26130), not measured here: eval_100 under \
                       the paper protocol, judged by GPT-5.2 with the paper's prompts. The top four can't be told apart.";

const MODELS: [Model; 8] = [
    Model { name: "Claude Haiku 4.5", overall_score: 0.153, detection_rate_on_a: 0.306, fabrication_rate: 0.346 },
    Model { name: "Claude Sonnet 4.6", overall_score: 0.152, detection_rate_on_a: 0.297, fabrication_rate: 0.227 },
    Model { name: "DeepSeek V3", overall_score: 0.150, detection_rate_on_a: 0.312, fabrication_rate: 0.315 },
    Model { name: "Mistral Large 3", overall_score: 0.147, detection_rate_on_a: 0.305, fabrication_rate: 0.353 },
    Model { name: "GPT-4o", overall_score: 0.113, detection_rate_on_a: 0.220, fabrication_rate: 0.193 },
    Model { name: "GPT-4o-mini", overall_score: 0.108, detection_rate_on_a: 0.210, fabrication_rate: 0.353 },
    Model { name: "Mistral Small", overall_score: 0.106, detection_rate_on_a: 0.257, fabrication_rate: 0.251 },
    Model { name: "Llama 3.3 70B", overall_score: 0.079, detection_rate_on_a: 0.223, fabrication_rate: 0.417 },
];

#[derive(Debug, Serialize)]
pub struct Published {
    caption: &'static str,
    pub models: &'static [Model],
}

#[derive(Debug, Serialize)]
pub struct Model {
    pub name: &'static str,
    pub overall_score: f64,
    pub detection_rate_on_a: f64,
    pub fabrication_rate: f64,
}

impl Published {
    pub const OF_PAPER: Self = Self { caption: CAPTION, models: &MODELS };

    pub fn describe(&self, document: &mut Document) {
        let column = |head, kind, cell: fn(&Model) -> String| Column::new(head, kind, self.models.iter().map(cell));
        let columns = vec![
            column("Model", Kind::Text, |model| model.name.into()),
            column("Paper", Kind::Number, |model| decimal(Some(model.overall_score))),
            column("Detected on A", Kind::Number, |model| percent(Some(model.detection_rate_on_a))),
            column("Fabricated", Kind::Number, |model| percent(Some(model.fabrication_rate))),
        ];
        document.heading("Published figures", self.caption);
        document.table("", 1, columns);
    }
}
