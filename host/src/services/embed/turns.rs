//! A queue with several lines, which are served in turn, so that a long line holds up no other.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc::{self, Receiver, Sender};

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Line(u64);

impl Line {
    pub fn new() -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        Self(NEXT.fetch_add(1, Ordering::Relaxed))
    }
}

/// The end at which items join a line.
pub type Entrance<T> = Sender<(Line, Vec<T>)>;

/// The end that gives them out. It runs dry when every entrance is dropped.
pub struct Turns<T> {
    arrivals: Receiver<(Line, Vec<T>)>,
    /// None is empty, and the first is served next.
    lines: VecDeque<(Line, VecDeque<T>)>,
}

pub fn channel<T>() -> (Entrance<T>, Turns<T>) {
    let (entrance, arrivals) = mpsc::channel();
    (entrance, Turns { arrivals, lines: VecDeque::new() })
}

impl<T> Turns<T> {
    /// The next item, if one is waiting.
    pub fn try_next(&mut self) -> Option<T> {
        while let Ok(arrival) = self.arrivals.try_recv() {
            self.admit(arrival);
        }
        let (line, mut items) = self.lines.pop_front()?;
        let item = items.pop_front();
        if !items.is_empty() {
            self.lines.push_back((line, items));
        }
        item
    }

    fn admit(&mut self, (line, items): (Line, Vec<T>)) {
        match self.lines.iter_mut().find(|(known, _)| *known == line) {
            Some((_, waiting)) => waiting.extend(items),
            None if items.is_empty() => {}
            None => self.lines.push_back((line, items.into())),
        }
    }
}

impl<T> Iterator for Turns<T> {
    type Item = T;

    fn next(&mut self) -> Option<T> {
        loop {
            if let Some(item) = self.try_next() {
                return Some(item);
            }
            let arrival = self.arrivals.recv().ok()?;
            self.admit(arrival);
        }
    }
}
