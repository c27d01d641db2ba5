//! Written by `training/fit.py`.

use crate::features::Weights;

pub const MEANING: Weights = (
    -1.686,
    &[
        ("comment_covered", 2.086),
        ("comment_length", -0.496),
        ("diff_overlap", 0.112),
        ("meaning", 2.036),
        ("nearer_elsewhere", -1.765),
        ("own_meaning", 0.517),
        ("own_meaning_on_small_diff", 1.236),
        ("prose_overlap", 1.586),
        ("shared_diff_words", 0.242),
        ("shared_name", 0.213),
        ("shared_words", 0.523),
        ("shared_words_of_small_diff", -0.795),
        ("unshared_names", -0.617),
    ],
);

pub const WORDING: Weights = (
    -0.784,
    &[
        ("comment_covered", 1.111),
        ("comment_length", -0.670),
        ("diff_overlap", 0.497),
        ("meaning", 0.995),
        ("nearer_elsewhere", -2.771),
        ("own_meaning", -0.121),
        ("own_meaning_on_small_diff", 1.530),
        ("prose_overlap", 2.024),
        ("shared_diff_words", 0.379),
        ("shared_name", 0.364),
        ("shared_words", 0.819),
        ("shared_words_of_small_diff", -1.293),
        ("unshared_names", -0.423),
    ],
);
