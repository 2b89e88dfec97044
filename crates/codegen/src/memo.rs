//! A table of answers that threads share.

use std::hash::Hash;
use std::sync::{PoisonError, RwLock};

use rustc_hash::FxHashMap;

/// An answer must depend on its key alone, so that it does not matter which thread finds it.
pub struct Memo<Key, Answer>(RwLock<FxHashMap<Key, Answer>>);

impl<Key, Answer> Default for Memo<Key, Answer> {
    fn default() -> Self {
        Memo(RwLock::default())
    }
}

impl<Key: Hash + Eq, Answer: Clone> Memo<Key, Answer> {
    pub fn known(&self, key: &Key) -> Option<Answer> {
        self.0.read().unwrap_or_else(PoisonError::into_inner).get(key).cloned()
    }

    pub fn record(&self, answers: impl IntoIterator<Item = (Key, Answer)>) {
        self.0.write().unwrap_or_else(PoisonError::into_inner).extend(answers);
    }

    pub fn get(&self, key: Key, find: impl FnOnce() -> Answer) -> Answer {
        self.known(&key).unwrap_or_else(|| {
            let answer = find();
            self.record([(key, answer.clone())]);
            answer
        })
    }
}
