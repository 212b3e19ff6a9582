//! A cache whose limit is in bytes.

use std::hash::Hash;

use foldhash::fast::RandomState;
use quick_cache::sync::{Cache, DefaultLifecycle};
use quick_cache::{OptionsBuilder, Weighter};

pub type WeightedCache<K, V> = Cache<K, V, ByteCount<K, V>, RandomState>;

#[derive(Clone)]
pub struct ByteCount<K, V>(fn(&K, &V) -> usize);

impl<K, V> Weighter<K, V> for ByteCount<K, V> {
    fn weight(&self, key: &K, value: &V) -> u64 {
        (self.0)(key, value).max(1) as u64
    }
}

/// `size` gives the bytes of one entry. An entry of more than 80% of `bytes` is not kept.
pub fn weighted_cache<K: Clone + Eq + Hash, V: Clone>(bytes: usize, size: fn(&K, &V) -> usize) -> WeightedCache<K, V> {
    let mut options = OptionsBuilder::new();
    // Each shard would have only its part of the limit, and would refuse a larger entry.
    options.shards(1).hot_allocation(0.8);
    options.weight_capacity(bytes as u64).estimated_items_capacity((bytes >> 14).clamp(1, 4096));
    let options = options.build().expect("both capacities are set");
    Cache::with_options(options, ByteCount(size), RandomState::default(), DefaultLifecycle::default())
}
