//! How far raters agree.

use super::ratio;

/// `counts[a][b]` items were put in class `a` by the first rater and in `b` by the second.
#[derive(Clone, Debug, PartialEq)]
pub struct Confusion {
    pub counts: Vec<Vec<usize>>,
}

impl Confusion {
    pub fn new(classes: usize, ratings: impl IntoIterator<Item = (usize, usize)>) -> Self {
        let mut counts = vec![vec![0; classes]; classes];
        for (first, second) in ratings {
            counts[first][second] += 1;
        }
        Self { counts }
    }

    pub fn total(&self) -> usize {
        self.counts.iter().flatten().sum()
    }

    /// The share of items that both put in the same class.
    pub fn agreement(&self) -> Option<f64> {
        let same: usize = self.counts.iter().enumerate().map(|(class, row)| row[class]).sum();
        ratio(same as f64, self.total() as f64)
    }

    /// Cohen's kappa. None when both use one class only, as chance then explains everything.
    pub fn kappa(&self) -> Option<f64> {
        let first = |class: usize| self.counts[class].iter().sum::<usize>() as f64;
        let second = |class: usize| self.counts.iter().map(|row| row[class]).sum::<usize>() as f64;
        let by_chance: f64 = (0..self.counts.len()).map(|class| first(class) * second(class)).sum();
        let by_chance = ratio(by_chance, (self.total() as f64).powi(2))?;
        ratio(self.agreement()? - by_chance, 1.0 - by_chance)
    }
}

/// What more than half of the votes are for.
pub fn majority<T: Copy + PartialEq>(votes: &[T]) -> Option<T> {
    votes.iter().copied().find(|choice| 2 * votes.iter().filter(|&vote| vote == choice).count() > votes.len())
}
