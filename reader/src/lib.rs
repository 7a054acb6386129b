//! Reads training logs for Scopeboard (internal).
