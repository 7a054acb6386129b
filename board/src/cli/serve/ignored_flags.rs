//! TensorBoard's flags for its loaders, and Abseil's for logging and debugging, which are accepted and ignored.

use clap::builder::{BoolishValueParser, PossibleValuesParser, ValueParser};
use clap::parser::ValueSource;
use clap::{Arg, ArgAction, ArgMatches, Command, value_parser};

/// The ignored flags that were given on the command line.
pub(super) struct IgnoredFlags {
    given: Vec<String>,
    /// Abseil exits at once for `--only_check_args` and `--only_check_flags`.
    pub only_check: bool,
}

/// Abseil's boolean flags, each with the form that turns it off.
const ABSEIL_SWITCHES: [[&str; 2]; 10] = [
    ["logtostderr", "nologtostderr"],
    ["alsologtostderr", "noalsologtostderr"],
    ["showprefixforinfo", "noshowprefixforinfo"],
    ["pdb", "nopdb"],
    ["pdb-post-mortem", "nopdb-post-mortem"],
    ["run-with-pdb", "norun-with-pdb"],
    ["run-with-profiling", "norun-with-profiling"],
    ["use-cprofile-for-profiling", "nouse-cprofile-for-profiling"],
    ["only-check-args", "noonly-check-args"],
    ["only-check-flags", "noonly-check-flags"],
];

fn flags() -> Vec<Arg> {
    let flag = |name: &'static str| Arg::new(name).long(name).hide(true);
    let valued = |name, parser: ValueParser| flag(name).value_parser(parser);
    let text = |name| valued(name, ValueParser::string());
    let boolean = |name| valued(name, BoolishValueParser::new().into());
    let number = |name| valued(name, value_parser!(i64).into()).allow_negative_numbers(true);
    let one_of = |name, values: &'static str| {
        valued(name, PossibleValuesParser::new(values.split(' ')).into())
    };
    let switch =
        |name| boolean(name).num_args(0..=1).require_equals(true).default_missing_value("true");
    let on_and_off = |[on, off]: [&'static str; 2]| {
        [switch(on), flag(off).action(ArgAction::SetTrue).overrides_with(on)]
    };
    let others = [
        one_of("load-fast", "auto true false"),
        boolean("reload-multifile"),
        number("reload-multifile-inactive-secs"),
        number("max-reload-threads").alias("m"),
        one_of("reload-task", "auto thread process blocking"),
        boolean("detect-file-replacement").alias("de"),
        one_of("generic-data", "auto true false"),
        text("db"),
        switch("db-import"),
        text("grpc-data-provider"),
        one_of("grpc-creds-type", "local ssl ssl_dev"),
        text("extra-data-server-flags").allow_hyphen_values(true),
        text("verbosity").short('v').alias("v").allow_negative_numbers(true),
        text("stderrthreshold"),
        text("logger-levels"),
        text("log-dir"),
        text("profile-file"),
        text("undefok").alias("u"),
    ];
    others.into_iter().chain(ABSEIL_SWITCHES.into_iter().flat_map(on_and_off)).collect()
}

impl IgnoredFlags {
    pub fn note(&self) -> Option<String> {
        let verb = if self.given.len() == 1 { "is" } else { "are" };
        let names = Some(self.given.join(", ")).filter(|names| !names.is_empty())?;
        Some(format!(
            "note: {names} {verb} not needed: board has one loader, which follows every file"
        ))
    }
}

impl clap::FromArgMatches for IgnoredFlags {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let names = flags().into_iter().map(|flag| flag.get_id().to_string());
        let given =
            names.filter(|name| matches.value_source(name) == Some(ValueSource::CommandLine));
        let is_on = |name| matches.get_one(name) == Some(&true);
        Ok(Self {
            given: given.map(|name| format!("--{}", name.replace('-', "_"))).collect(),
            only_check: is_on("only-check-args") || is_on("only-check-flags"),
        })
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|given| *self = given)
    }
}

impl clap::Args for IgnoredFlags {
    fn augment_args(command: Command) -> Command {
        let help = |name, action| Arg::new(name).long(name).hide(true).action(action);
        let helps =
            [help("helpfull", ArgAction::HelpLong), help("helpshort", ArgAction::HelpShort)];
        command.args(flags()).args(helps)
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}
