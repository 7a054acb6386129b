//! What the names of columns mean. Letter case and punctuation do not count.

/// The best first. Those that only trainers use come before [`PLAIN_STEPS`].
const TRAINER_STEPS: &str = "trainingiteration globalstep";
const PLAIN_STEPS: &str = "step totaltimesteps timestepssofar timestepstotal totalenvinteracts \
    currentsteps totalsteps globalsteps trainstep trainingstep envstep envsteps timesteps timestep \
    numtimesteps iteration iter itr update updates nupdates numupdates batchidx batch epoch \
    episode steps iterations round generation episodes it ep epochs";
/// These are steps only where they count up, since the pictures of a video have such numbers too.
const FRAMES: &str = "totalframes numframes frames frame frameidx";
const TIMES: &str = "walltime timestamp unixtime datetime createdat time ts date";
const RESULTS: &str = "loss losses acc accuracy reward rewards rew eprewmean return returns ppl \
    perplexity mse rmse mae nll elbo auc auroc f1 iou miou dice psnr ssim bleu rouge wer cer \
    precision recall top1 entropy kl success";
const TRAINING: &str = "lr learning grad train training val valid validation eval metrics";
/// The columns of examples, predictions and trajectories.
const DATA: &str = "action obs observation prompt question answer completion response label text \
    sentence input image imageid sampleid filename prediction team player title";
const SPLIT_COLUMNS: &str = "split phase mode stage subset";
/// These may hold a split, or any other kind of row.
const KIND_COLUMNS: &str = "kind type event set prefix";
const HELD_OUT: &str = "val valid validation dev eval evaluation test";
const TAG_COLUMNS: &str = "tag metric name key";
/// The columns that may tell the trainings in one table apart.
const TRAINING_COLUMNS: &str = "experiment experimentname experimentid exp expname expid run runid \
    runname name model modelname arch architecture backbone method algorithm algo variant config \
    optimizer dataset task env client clientid fold split trial trialid repeat seed";
const SETTINGS_OBJECTS: &str = "args arguments config configuration cfg hparams hyperparams \
    hyperparameters params parameters settings options opts flags";
const START_EVENTS: &str = "start started begin init setup config";
/// What else can be lost.
const OTHER_LOSSES: &str = "packet path profit stop weight hair heat power insertion";
const RAY_BOOKKEEPING: &str =
    "pid done shouldcheckpoint trialid experimentid experimenttag date hostname nodeip";

pub(super) const RAY_STEP: &str = "training_iteration";

pub(super) fn is_same(a: &str, b: &str) -> bool {
    letters(a).eq(letters(b))
}

fn letters(name: &str) -> impl Iterator<Item = char> {
    name.chars().filter(|c| c.is_alphanumeric()).map(|c| c.to_ascii_lowercase())
}

fn position(list: &str, name: &str) -> Option<usize> {
    let key: String = letters(name).collect();
    list.split(' ').position(|word| word == key)
}

/// `EpRewMean` and `train/box_loss` have three words each.
fn has_word(list: &str, name: &str) -> bool {
    name.split(|c: char| !c.is_alphanumeric()).any(|part| {
        let is_one_word = |a: &u8, b: &u8| !(a.is_ascii_lowercase() && b.is_ascii_uppercase());
        let mut words = part.as_bytes().chunk_by(is_one_word);
        words.any(|word| list.split(' ').any(|known| word.eq_ignore_ascii_case(known.as_bytes())))
    })
}

/// The lower, the better the name is for a column of steps. It may have a prefix, such as `time/`.
pub(super) fn step_rank(name: &str) -> Option<(usize, usize, bool)> {
    let rank = |name, has_prefix| {
        let mut lists = [TRAINER_STEPS, PLAIN_STEPS, FRAMES].into_iter().enumerate();
        lists.find_map(|(class, list)| Some((class, position(list, name)?, has_prefix)))
    };
    rank(name, false).or_else(|| rank(name.rsplit_once('/')?.1, true))
}

pub(super) fn is_trainer_step(name: &str) -> bool {
    position(TRAINER_STEPS, name).is_some() || name.replace(' ', "_").ends_with("total_timesteps")
}

pub(super) fn is_frame(name: &str) -> bool {
    position(FRAMES, name.rsplit('/').next().unwrap_or(name)).is_some()
}

pub(super) fn is_epoch(name: &str) -> bool {
    name.eq_ignore_ascii_case("epoch") || name.eq_ignore_ascii_case("episode")
}

pub(super) fn time_rank(name: &str) -> Option<usize> {
    position(TIMES, name)
}

pub(super) fn is_result(name: &str) -> bool {
    has_word(RESULTS, name) || is_loss(name)
}

pub(super) fn is_about_training(name: &str) -> bool {
    is_result(name) || has_word(TRAINING, name)
}

pub(super) fn is_data(name: &str) -> bool {
    position(DATA, name).is_some()
}

pub(super) fn is_split_column(name: &str) -> bool {
    position(SPLIT_COLUMNS, name).is_some()
}

pub(super) fn is_kind_column(name: &str) -> bool {
    position(KIND_COLUMNS, name).is_some()
}

pub(super) fn is_loss(name: &str) -> bool {
    name.to_ascii_lowercase().contains("loss")
}

pub(super) fn is_model_loss(name: &str) -> bool {
    is_loss(name) && !has_word(OTHER_LOSSES, name)
}

/// Such as `acc_x`, which is no accuracy.
pub(super) fn is_acceleration(name: &str) -> bool {
    (has_word("acc", name) && has_word("x y z", name)) || position("accx accy accz", name).is_some()
}

pub(super) fn is_training_column(name: &str) -> bool {
    position(TRAINING_COLUMNS, name).is_some()
}

/// Splits a name such as `args/seed` into the object that holds settings, and the setting.
pub(super) fn split_setting(name: &str) -> Option<(&str, &str)> {
    let is_known =
        |object: &str| SETTINGS_OBJECTS.split(' ').any(|it| it.eq_ignore_ascii_case(object));
    name.split_once('/').filter(|(object, _)| is_known(object))
}

pub(super) fn is_start_event(text: &str) -> bool {
    has_word(START_EVENTS, text)
}

pub(super) fn is_held_out(name: &str) -> bool {
    has_word(HELD_OUT, name)
}

pub(super) fn is_tag_column(name: &str) -> bool {
    position(TAG_COLUMNS, name).is_some()
}

pub(super) fn is_ray_bookkeeping(name: &str) -> bool {
    position(RAY_BOOKKEEPING, name).is_some()
}
