//! The library behind `board`. Internal: no promise of stability.
