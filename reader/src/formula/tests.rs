use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::{Evaluator, Formula, Formulas};
use crate::types::Step;
use crate::workspace::Workspace;

/// The results at steps 0, 1, …, where every tag has these values.
fn results(text: &str, values: &[f64]) -> Vec<Option<f64>> {
    let formula = Formula::parse(text).unwrap();
    let mut evaluator = Evaluator::new(&formula);
    let at = |(step, &value)| evaluator.next(Step(step), None, &[Some(value); 2]);
    (0..).zip(values).map(at).collect()
}

#[test]
fn precedence_is_pythons() {
    for (text, expected) in [
        ("1 + 2 * 3", 7.0),
        ("8 / 4 / 2", 1.0),
        ("1 - 2 - 3", -4.0),
        ("-2 ** 2", -4.0),
        ("2 ^ 3 ^ 2", 512.0),
        ("2 ** -1", 0.5),
        ("1e3-1_0*.5", 995.0),
        ("max(1, min('a', 4)) * -(step + 2)", -6.0),
    ] {
        assert_eq!(results(text, &[3.0]), [Some(expected)], "{text}");
    }
}

#[test]
fn running_functions_remember_earlier_points() {
    let shown = |text| format!("{:?}", results(text, &[3.0, 1.0, f64::NAN, 2.0]));
    assert_eq!(shown("cummin('a')"), "[Some(3.0), Some(1.0), Some(1.0), Some(1.0)]");
    assert_eq!(shown("cumsum('a')"), "[Some(3.0), Some(4.0), Some(NaN), Some(NaN)]");
    assert_eq!(shown("max('a', 2)"), "[Some(3.0), Some(2.0), Some(NaN), Some(2.0)]");
    assert_eq!(shown("diff(diff(step^2))"), "[None, None, Some(2.0), Some(2.0)]");
    assert_eq!(shown("'a' / time"), "[None, None, None, None]");
}

#[test]
fn a_mistake_is_pointed_at() {
    let (deep, long) = ("(".repeat(40) + "1", "1+".repeat(500) + "1");
    for (text, pointed, message) in [
        ("exp(eval/loss)", "eval/loss", "double quotes"),
        ("exp(\"loss\"", "(", "not closed"),
        ("1 + \"loss", "\"loss", "no closing"),
        ("exp(“loss”)", "“", "straight quotes"),
        ("ln(2)", "ln", "no function ln"),
        ("1 + min(\"a\")", "min(\"a\")", "cummin"),
        ("exp(1, 2)", "exp(1, 2)", "one value"),
        ("2 \"a\"", "\"a\"", "expected +"),
        ("0,5", ",", "decimal mark"),
        ("step / 10k", "10k", "not a number"),
        ("1 + ", "", "expected a number"),
        ("1)", ")", "has no ("),
        (&deep, "(", "nested"),
        (&long, "1", "characters"),
    ] {
        let mistake = Formula::parse(text).unwrap_err();
        assert_eq!(&text[mistake.place], pointed, "{text}");
        assert!(mistake.message.contains(message), "{text}: {}", mistake.message);
    }
}

#[test]
fn series_are_ordered_by_what_they_read_and_cycles_are_mistakes() {
    let derived = [("a", "'b' + 1"), ("b", "'loss'"), ("c", "'d'"), ("d", "'c'"), ("e", "'e'")];
    let derived = derived.map(|(name, text)| (name.into(), text.into())).into();
    let formulas = Formulas::new(&Workspace { derived, ..Workspace::default() });
    assert!(formulas.valid().iter().map(|(name, _)| &**name).eq(["b", "a"]));
    assert!(formulas.mistake("c").unwrap().message.contains("each other"));
    assert!(formulas.mistake("e").unwrap().message.contains("itself"));
}

/// An expression's text and its value.
fn arithmetic() -> impl Strategy<Value = (String, f64)> {
    let number = (0.0..100.0).prop_map(|number: f64| (format!("{number:e}"), number));
    number.prop_recursive(5, 24, 2, |inner| {
        (inner.clone(), 0..5, inner).prop_map(|((a, x), operator, (b, y))| match operator {
            0 => (format!("({a}+{b})"), x + y),
            1 => (format!("({a} - {b})"), x - y),
            2 => (format!("({a}*-{b})"), x * -y),
            3 => (format!("({a}/{b})"), x / y),
            _ => (format!("abs({a} ** {b})"), x.powf(y).abs()),
        })
    })
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn arithmetic_is_exact((text, expected) in arithmetic()) {
        prop_assert_eq!(format!("{:?}", results(&text, &[0.0])[0]), format!("{:?}", Some(expected)));
    }

    #[test]
    fn any_tag_can_be_named(tag in r#"["'\\a/ é\n]{0,8}"#) {
        let text = format!("\"{}\"", tag.replace('\\', r"\\").replace('"', "\\\""));
        let formula = Formula::parse(&text).unwrap();
        prop_assert_eq!(&formula.tags()[0].0, &tag);
    }

    #[test]
    fn any_text_is_a_formula_or_a_mistake_within_it(text in r#"([-+*/^(),"'\\1e. é“]|min|diff|step){0,12}"#) {
        match Formula::parse(&text) {
            Ok(formula) => {
                let tags = vec![Some(1.0); formula.tags().len()];
                let result = Evaluator::new(&formula).next(Step(0), None, &tags);
                prop_assert!(result.is_some() || text.contains("diff"));
            }
            Err(mistake) => prop_assert!(text.get(mistake.place).is_some()),
        }
    }
}
