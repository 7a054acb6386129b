use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::files::NamedFile;
use super::{labels, text_proto, vectors};

fn vectors_in(bytes: &[u8], shape: Option<[u64; 2]>) -> Result<(usize, Vec<f32>), String> {
    let file =
        NamedFile { name: "t".into(), file: Box::new(bytes.to_vec()), len: bytes.len() as u64 };
    let read = vectors::read(&file, shape).map_err(|error| error.to_string())?;
    Ok((read.dimensions, read.numbers))
}

#[test]
fn text_is_read_as_people_save_it() {
    for text in ["1\t2\n3\t4.5\n", "\u{feff}1\t2\t\r\n\r\n3\t4.5", "1e0 2\r3 +4.5\r"] {
        assert_eq!(
            vectors_in(text.as_bytes(), None),
            Ok((2, vec![1.0, 2.0, 3.0, 4.5])),
            "{text:?}"
        );
    }
}

#[test]
fn text_that_has_the_size_of_its_floats_is_text() {
    assert_eq!(vectors_in(b"1.0\t2.0\n", Some([1, 2])), Ok((2, vec![1.0, 2.0])));
    let packed = [1.5_f32, -2.0].map(f32::to_le_bytes).concat();
    assert_eq!(vectors_in(&packed, Some([2, 1])), Ok((1, vec![1.5, -2.0])));
}

#[test]
fn a_bad_matrix_is_refused_with_the_cause() {
    let cases: [(&[u8], _, _); 7] = [
        (b"1\t2\n\n3\n", None, "t: line 3 has 1 numbers, and the first has 2"),
        (b"1\t2\n3,5\t4\n", None, "t: line 2 has `3,5`, which is no number"),
        (b"1\t2\n3\tnan\n", None, "t: point 1 holds NaN"),
        (b"\n", None, "t: it holds no vector"),
        (b"\0\0\0\0", None, "needs a tensor_shape"),
        (b"\0\0\0\0", Some([1 << 40, 1 << 40]), "its 4 bytes are not"),
        (b"\0\0\0\0", Some([0, 0]), "its 4 bytes are not"),
    ];
    for (bytes, shape, cause) in cases {
        let error = vectors_in(bytes, shape).unwrap_err();
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn labels_keep_their_text() {
    let columns = |text, count| format!("{:?}", labels::parse(text, count).unwrap());
    assert_eq!(columns("\"\n\n \nlabel\n", 4), r#"[("label", ["\"", "", " ", "label"])]"#);
    assert_eq!(columns("Word\r\na\r\nb\r\n\r\n", 2), r#"[("Word", ["a", "b"])]"#);
    assert_eq!(columns("\tx\n1\n2\tb\tc", 2), r#"[("column 1", ["1", "2"]), ("x", ["", "b\tc"])]"#);
    assert_eq!(columns("a\tb\n\"1\n2\"\t3\n", 1), r#"[("a", ["1\n2"]), ("b", ["3"])]"#);
    assert_eq!(columns("\"a \"\"b\"\"\"\nc", 2), r#"[("label", ["a \"b\"", "c"])]"#);
    assert_eq!(columns("\"a\"\nc", 2), r#"[("label", ["\"a\"", "c"])]"#);
    for (text, count) in [("a\nb\nc\n", 2), ("a\tb\nc\td\n", 2), ("", 1)] {
        assert!(labels::parse(text, count).unwrap_err().contains("needs one for each"), "{text:?}");
    }
}

#[test]
fn a_configuration_may_be_typed_by_hand() {
    let text = "# mine\nembeddings: < tensor_name: 'caf\\303\\251\\\\' tensor_shape: [3, 4]; >";
    let config = text_proto::parse(text).unwrap();
    let entry = config.messages("embeddings").next().unwrap();
    assert_eq!(entry.get("tensor_name").unwrap(), "café\\");
    assert!(entry.all("tensor_shape").eq(["3", "4"]));
    assert!(text_proto::parse("a {\n b: \"x\n}").unwrap_err().starts_with("line 2"));
    assert!(text_proto::parse("a { b: 1").unwrap_err().contains("ends in the middle"));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), ..<_>::default() })]

    #[test]
    fn printed_floats_come_back_exactly(numbers in prop::collection::vec(prop::num::f32::NORMAL, 1..20), rows in 1_usize..5) {
        let line = Vec::from_iter(numbers.iter().map(|number| format!("{number:e}"))).join("\t");
        let read = vectors_in((line + "\n").repeat(rows).as_bytes(), None);
        prop_assert_eq!(read, Ok((numbers.len(), numbers.repeat(rows))));
    }

    #[test]
    fn any_text_gives_a_result_that_fits_or_an_error(text in "[a1é\"'\\\\{}<>\\[\\]:#.\t\r\n ]{0,40}", count in 1_usize..4) {
        let _ = text_proto::parse(&text);
        if let Ok((dimensions, numbers)) = vectors_in(text.as_bytes(), Some([1, count as u64])) {
            prop_assert_eq!(numbers.len() % dimensions, 0);
        }
        for (_, cells) in labels::parse(&text, count).unwrap_or_default() {
            prop_assert_eq!(cells.len(), count);
        }
    }
}
