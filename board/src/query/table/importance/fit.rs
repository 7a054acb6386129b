//! Least squares, built up one variable at a time, and the F test of what a variable adds.

/// A vector that keeps less of its squared length than this lies in the span of the others.
const DEPENDENT: f64 = 1e-9;

/// A fit of some values by a constant and the vectors that were added.
#[derive(Clone)]
pub struct Fit {
    /// Orthonormal.
    basis: Vec<Vec<f64>>,
    residuals: Vec<f64>,
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

fn remove_part(vector: &mut [f64], unit: &[f64]) {
    let part = dot(vector, unit);
    vector.iter_mut().zip(unit).for_each(|(own, unit)| *own -= part * unit);
}

impl Fit {
    /// For weighted values, every vector must be multiplied by the roots of the weights, which are
    /// then `constant`.
    pub fn new(values: Vec<f64>, constant: Vec<f64>) -> Self {
        Self { basis: Vec::new(), residuals: values }.with(&[constant])
    }

    pub fn with(mut self, vectors: &[Vec<f64>]) -> Self {
        for mut vector in vectors.iter().cloned() {
            let before = dot(&vector, &vector);
            self.basis.iter().for_each(|unit| remove_part(&mut vector, unit));
            let squares = dot(&vector, &vector);
            if squares > DEPENDENT * before {
                vector.iter_mut().for_each(|own| *own /= squares.sqrt());
                remove_part(&mut self.residuals, &vector);
                self.basis.push(vector);
            }
        }
        self
    }

    pub fn parameters(&self) -> usize {
        self.basis.len()
    }

    /// The sum of the squared residuals.
    pub fn error(&self) -> f64 {
        dot(&self.residuals, &self.residuals)
    }
}

/// The chance that noise alone explains `gain` with `added` parameters, if `error` is left with
/// `free` degrees of freedom. It is the upper tail of the F distribution.
pub fn chance(gain: f64, added: usize, error: f64, free: usize) -> f64 {
    if added == 0 || free == 0 || gain <= 0.0 {
        return 1.0;
    }
    // The regularised incomplete beta function I_x(a, b) has a closed form where a and b are 1/2 or
    // 1. Each step raises one of them by 1, with the term x^a y^b / B(a, b), kept as its logarithm.
    let x = (error / (error + gain)).clamp(1e-300, 1.0 - 1e-16);
    let start = |degrees: usize| if degrees % 2 == 1 { 0.5 } else { 1.0 };
    let (mut a, mut b, y): (f64, f64, f64) = (start(free), start(added), 1.0 - x);
    let (mut tail, beta) = match (a < 1.0, b < 1.0) {
        (true, true) => (x.sqrt().asin() * std::f64::consts::FRAC_2_PI, std::f64::consts::PI),
        (true, false) => (x.sqrt(), 2.0),
        (false, true) => (1.0 - y.sqrt(), 2.0),
        (false, false) => (x, 1.0),
    };
    let mut log_term = a * x.ln() + b * y.ln() - f64::ln(beta);
    for _ in 0..(added - 1) / 2 {
        tail += log_term.exp() / b;
        log_term += (y * (a + b) / b).ln();
        b += 1.0;
    }
    for _ in 0..(free - 1) / 2 {
        tail -= log_term.exp() / a;
        log_term += (x * (a + b) / a).ln();
        a += 1.0;
    }
    // Below this, the subtractions leave only rounding errors.
    tail.clamp(1e-10, 1.0)
}
