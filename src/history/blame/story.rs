//! Everything that happened to one field.

use std::{cell::OnceCell, fmt, sync::Arc};

use serde::Serialize;

use super::{
    Blame, Happening, Turn,
    turn::{Body, Field, State, refused_fields},
};
use crate::{
    history::{
        Claim, History,
        objection::{Objections, causes},
        sent,
        shape::{content, fields_named, owned_unit, schema_in_its_time},
        text::{action, as_text, column_width, listed, put_line, shown, title},
    },
    log::{Event, ObjectKey, Outcome, Revision},
    projection::{Transition, Version},
    redact::Redactor,
    schema::{Schema, time},
    value::{FieldPath, Step, Str, TypedPath, Value},
};

/// The history of one field: its owners now, and each change of its value or owners. A Secret's
/// values are digests.
///
/// ```
/// # use kube_rewind::Happening;
/// # let cluster =
/// #     include!(concat!(env!("CARGO_MANIFEST_DIR"), "/src/doctests/conflict.rs"));
/// // helm applied `mode: safe`, operator forced `mode: fast`, and helm then got a conflict.
/// let mode = cluster.history().blame_object("cm", "default", "shop")?.field("data.mode")?;
/// assert_eq!(mode.owners(), ["operator"]);
///
/// let events: Vec<_> = mode.turns.iter().map(|turn| turn.what).collect();
/// assert_eq!(events, [Happening::Set, Happening::Forced, Happening::Refused]);
/// # anyhow::Ok(())
/// ```
#[doc(alias = "FieldHistory")]
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct FieldStory {
    /// The object.
    pub key: ObjectKey,
    /// Its kind.
    pub kind: Str,
    /// The field, as conflict messages print it.
    #[serde(serialize_with = "as_text")]
    pub path: FieldPath,
    /// Its value now, unless it or its object is gone.
    pub value: Option<Value>,
    /// Who owns it now, or anything in it, or the atomic map or list around it.
    #[serde(rename = "owners")]
    pub claims: Vec<Claim>,
    /// What happened to it, oldest first, in every object that has had this name.
    pub turns: Vec<Turn>,
}

impl FieldStory {
    pub(super) fn of(blame: &Blame, path: FieldPath, typed: &TypedPath) -> FieldStory {
        let renames = blame.renames();
        let alias = renames.alias_of(&owned_unit(&path, &blame.schema));
        let alias = alias.or_else(|| renames.alias_of(&path));
        let lives = blame
            .versions
            .chunk_by(|a, b| a.incarnation == b.incarnation);
        let in_its_time = |life: &[Arc<Version>]| {
            let schema = schema_in_its_time(&blame.view, &life[life.len() - 1].transient());
            let path = respelt(&path, typed, life, &schema).unwrap_or_else(|| path.clone());
            (path, schema)
        };
        let spellings = Vec::from_iter(lives.map(in_its_time));
        let mut to_come = spellings.iter();
        let mut tracker = FieldTracker::new(path.clone(), &blame.schema, &blame.redactor);
        let mut turns = Vec::new();
        let mut versions = blame.versions.iter();
        let mut latest = None;
        for (revision, event) in History::new(blame.view.clone())
            .only(blame.key().clone())
            .dated_events()
        {
            if event.is_creation()
                && let Some((path, schema)) = to_come.next()
            {
                tracker.field = Field::new(path.clone(), schema);
                tracker.field.alias = alias.clone();
            }
            latest = event
                .change()
                .map_or(latest, |_| versions.next().map(|it| blame.shown(it)));
            turns.extend(
                latest
                    .as_ref()
                    .and_then(|latest| tracker.observe(revision, &event, &OnceCell::new(), latest)),
            );
        }
        let key = blame.key().clone();
        let kind = blame.last.event.kind.clone();
        let state = tracker.state;
        FieldStory {
            key,
            kind,
            path,
            value: state.value,
            claims: state.claims,
            turns,
        }
    }

    /// The names of the managers that own it now, in order.
    pub fn owners(&self) -> Vec<&str> {
        let mut managers: Vec<_> = self
            .claims
            .iter()
            .map(|claim| claim.manager.as_str())
            .collect();
        managers.dedup();
        managers
    }
}

/// The path in an object whose CRD gave a list another type, and so goes by keys in place of
/// positions or the other way round.
fn respelt(
    path: &FieldPath,
    typed: &TypedPath,
    life: &[Arc<Version>],
    schema: &Schema,
) -> Option<FieldPath> {
    let positions = |path: &FieldPath| {
        path.0
            .iter()
            .filter(|it| matches!(it, Step::Index(_)))
            .count()
    };
    path.0.iter().find(|step| !matches!(step, Step::Field(_)))?;
    let mut objects = life.iter().rev().map(|it| content(&it.transient()));
    let found =
        objects.find_map(|object| fields_named(typed, &object, schema).into_iter().next())?;
    (positions(&found) != positions(path)).then_some(found)
}

/// Follows one field through its object's events. Those that leave the field alone may be skipped.
pub(super) struct FieldTracker<'a> {
    field: Field<'a>,
    state: State,
    redactor: &'a Redactor,
}

impl<'a> FieldTracker<'a> {
    pub(super) fn new(
        path: FieldPath,
        schema: &'a Schema,
        redactor: &'a Redactor,
    ) -> FieldTracker<'a> {
        FieldTracker {
            field: Field::new(path, schema),
            state: State::default(),
            redactor,
        }
    }

    /// `latest` is the object once the event was done, and `body` keeps the request for the other
    /// fields' trackers.
    pub(super) fn observe(
        &mut self,
        revision: Revision,
        event: &Event,
        body: &Body,
        latest: &Version,
    ) -> Option<Turn> {
        let FieldTracker {
            field,
            state,
            redactor,
        } = self;
        let turn = |what, old: &State, new: &State| Turn {
            admissions: field.admissions(event, old, new),
            ..Turn::new(what, revision, event, latest.incarnation, old, new)
        };
        if let Outcome::Rejected(status) = &event.outcome
            && field.is_objected_to(event, latest)
        {
            return Some(Turn {
                message: Some(redactor.refusal(event, status)),
                ..turn(Happening::Refused, state, state)
            });
        }
        if event.change().is_none() {
            return field
                .is_contested_in(event, state)
                .then(|| turn(Happening::Refused, state, state));
        }
        let old = std::mem::replace(state, field.state(Some(latest)));
        (old != *state).then(|| Turn {
            time: field.time_in(latest),
            webhooks: field.mutators(event, &old, state),
            ..turn(
                field.happening(event, body, latest, &old, state),
                &old,
                state,
            )
        })
    }
}

/// Whether an event changed a field or was refused over it. `latest` is the last change to its
/// object by then.
pub(in crate::history) fn concerns(
    path: &TypedPath,
    event: &Event,
    latest: &Transition,
    schema: &Schema,
) -> bool {
    let is_change = matches!(event.outcome, Outcome::Changed(_));
    if causes(event).next().is_some() {
        let met = Some(&*latest.after);
        let objections = Objections::to(event, met, schema);
        let proposed = sent::proposed(event, met, schema).unwrap_or_default();
        let objects = [content(&latest.after), proposed];
        let mut named = objects.iter().flat_map(|it| fields_named(path, it, schema));
        if named.any(|field| objections.concern(&field)) {
            return true;
        }
    }
    if !is_change && refused_fields(event).next().is_none() {
        return false;
    }
    let sides = [Some(&latest.after), latest.before.as_ref()]
        .into_iter()
        .flatten();
    sides
        .flat_map(|version| fields_named(path, &content(version), schema))
        .any(|found| {
            let field = Field::new(found, schema);
            let now = field.state(Some(&latest.after));
            if is_change {
                field.state(latest.before.as_deref()) != now
            } else {
                field.is_contested_in(event, &now)
            }
        })
}

impl fmt::Display for FieldStory {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        put_line!(out, "{} {}", title(&self.kind, &self.key), self.path)?;
        put_line!(out, "value:  {}", shown(self.value.as_ref()))?;
        put_line!(out, "owners: {}", listed(&self.claims))?;
        let cells = |turn: &Turn| {
            let revision = if turn.what == Happening::Refused {
                "-".into()
            } else {
                turn.revision.to_string()
            };
            // Even the manager `unknown` is shown, since the owners go by that name.
            let who = match turn.manager.is_empty() || turn.manager == turn.actor {
                true => turn.actor.to_string(),
                false => format!("{} as {}", turn.actor, turn.manager),
            };
            [revision, who, action(turn.verb, &turn.subresource)]
        };
        let rows: Vec<_> = self.turns.iter().map(cells).collect();
        let [digits, names, verbs] =
            [0, 1, 2].map(|at| column_width(rows.iter().map(|row| &row[at])));
        let is_recreated = self.turns.iter().any(|turn| turn.incarnation > 1);
        let mut incarnation = 0;
        for (turn, [revision, who, verb]) in self.turns.iter().zip(&rows) {
            if std::mem::replace(&mut incarnation, turn.incarnation) != turn.incarnation {
                writeln!(out)?;
                if is_recreated {
                    put_line!(out, "object {incarnation} of this name, uid {}", turn.uid)?;
                }
            }
            put_line!(
                out,
                "{revision:>digits$}  {}  {who:names$}  {verb:verbs$}  {turn}",
                time::format(turn.time)
            )?;
        }
        Ok(())
    }
}
