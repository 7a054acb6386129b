//! Makes the page's TypeScript types from the routes, and checks that the committed ones are current.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::{env, fs};

use ts_rs::{Config, TS, TypeVisitor};

use super::wire::TraceHeader;

const FILE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../web/client/api/generated.ts");
const COMMAND: &str = "UPDATE_TYPES=1 cargo test -p scopeboard --lib typescript";

#[derive(Default)]
pub(super) struct Declarations {
    /// By route: its method, and the names of its request and answer types.
    routes: BTreeMap<&'static str, (&'static str, String, String)>,
    types: BTreeMap<String, String>,
}

/// Integers that can be too large for JavaScript, such as steps, are sent as strings.
fn config() -> Config {
    Config::new().with_large_int("number")
}

impl Declarations {
    pub fn add_route<Q: TS + 'static, A: TS + 'static>(
        &mut self,
        method: &'static str,
        name: &'static str,
    ) {
        self.routes.insert(name, (method, Q::name(&config()), A::name(&config())));
        self.visit::<Q>();
        self.visit::<A>();
    }

    fn to_typescript(&self) -> String {
        let mut text = format!("// Generated from the server's Rust types by `{COMMAND}`.\n\n");
        text += "/** The routes under `api/`. */\nexport interface Routes {\n";
        for (name, (_, request, answer)) in &self.routes {
            text += &format!("  {name:?}: {{ request: {request}; answer: {answer} }};\n");
        }
        text += "}\n\n/** A GET request goes in the query string, and a POST request in a JSON body. */\n";
        text += "export const METHODS = {\n";
        for (name, (method, ..)) in &self.routes {
            text += &format!("  {name:?}: {method:?},\n");
        }
        text += "} as const;\n";
        self.types.values().for_each(|declaration| text += &format!("\n{declaration}\n"));
        text.lines().flat_map(|line| [line.trim_end(), "\n"]).collect()
    }
}

impl TypeVisitor for Declarations {
    fn visit<T: TS + 'static + ?Sized>(&mut self) {
        T::visit_generics(self);
        // Primitives and containers have no declaration.
        if T::output_path().is_some() {
            let declaration =
                format!("{}export {}", T::docs().unwrap_or_default(), T::decl(&config()));
            match self.types.entry(T::ident(&config())) {
                Entry::Vacant(entry) => drop(entry.insert(declaration)),
                Entry::Occupied(entry) => {
                    return assert_eq!(*entry.get(), declaration, "two types have one name");
                }
            }
        }
        T::visit_dependencies(self);
    }
}

#[test]
fn the_generated_types_are_current() {
    let mut declarations = super::api().declarations;
    declarations.visit::<TraceHeader<'static>>();
    let expected = declarations.to_typescript();
    if env::var_os("UPDATE_TYPES").is_some() {
        fs::write(FILE, &expected).unwrap();
    }
    assert!(fs::read_to_string(FILE).unwrap() == expected, "{FILE} is stale: run `{COMMAND}`");
}
