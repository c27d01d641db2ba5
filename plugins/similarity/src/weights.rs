//! Written by `training/fit.py`.

use crate::features::Weights;

pub const MEANING: Weights = (
    -1.261,
    &[
        ("comment_covered", 1.858),
        ("comment_length", -0.660),
        ("diff_overlap", -0.228),
        ("meaning", 1.549),
        ("nearer_elsewhere", -1.569),
        ("own_meaning", 0.415),
        ("prose_overlap", 2.280),
        ("shared_diff_words", 0.423),
        ("shared_name", 0.390),
        ("shared_words", 0.496),
        ("unshared_names", -0.425),
    ],
);

pub const WORDING: Weights = (
    -0.845,
    &[
        ("comment_covered", 1.294),
        ("comment_length", -0.676),
        ("diff_overlap", -0.080),
        ("meaning", 1.321),
        ("nearer_elsewhere", -2.638),
        ("own_meaning", 0.018),
        ("prose_overlap", 2.535),
        ("shared_diff_words", 0.366),
        ("shared_name", 0.449),
        ("shared_words", 0.639),
        ("unshared_names", -0.383),
    ],
);
