//! Turns model graphs into scope trees and layouts for Scopeboard.
