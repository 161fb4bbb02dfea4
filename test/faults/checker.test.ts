import { expect, test } from 'vitest';
import { datingInto } from '../../scripts/faults/arrivals.js';
import { check, countDeliveries } from '../../scripts/faults/checker.js';
import type { RunRecord } from '../../scripts/faults/record.js';
import { BUDGET, GROUP } from '../../scripts/faults/workload.js';

/** A run in which nothing went wrong. Event 0 is blocked, and so is event 8, by a rule change just before it. */
function soundRecord(): RunRecord {
  const alerts = Array<string>(BUDGET.limit + 1).fill('alert');
  const kinds = ['note', 'note', 'note', 'task', 'edit', 'edit', 'job', 'note', 'note', ...alerts];
  const happenings = kinds.map((kind, n) => {
    return { id: `e${n}`, source: 'shop', ref: kind, kind, tone: n === 0 ? 0 : n === 8 ? 5 : 1, text: '' };
  });
  const versionAt = (n) => (n < 8 ? 1 : 2);
  const activity = happenings.map(({ tone }, n) => ({
    cursor: n + 1,
    type: tone === 1 ? 'EVENT_ALLOWED' : 'EVENT_PRE_FILTERED',
    eventId: String(n),
    integration: null,
    matchedRule: tone === 1 ? null : `exclude payload /tone matched ${tone}`,
    configVersion: versionAt(n),
  }));
  const allowed = happenings.filter(({ tone }) => tone === 1);
  const bodies = {
    plain: allowed,
    shaped: [{ ...happenings[3], shaped: true }],
    debounced: [{ events: [{ payload: happenings[4] }, { payload: happenings[5] }] }],
    pulled: [happenings[6]],
    budgeted: allowed.filter(({ kind }) => kind === 'alert'),
  };
  return {
    sent: happenings.map((happening, n) => ({ happening, knownVersion: versionAt(n), acknowledged: true })),
    ruleChanges: [{ version: 2, source: 'shop', tone: 5 }],
    events: happenings.map((payload, n) => ({ id: String(n), payload: { ...payload } })),
    activity,
    arrivals: Object.entries(bodies).flatMap(([integration, list]) =>
      list.map((body, index) => ({
        integration,
        messageId: `${integration}-${index}`,
        body: JSON.stringify(body),
        at: (index * BUDGET.per) / BUDGET.limit,
        accepted: true,
      })),
    ),
    subscribers: [
      { name: 'steady', kind: null, received: structuredClone(activity) },
      { name: 'choosy', kind: 'task', received: [{ ...activity[3]! }] },
    ],
    releases: [],
    freezes: [true],
    mishaps: [],
  };
}

const broken = (record) => Object.entries(check(record)).flatMap(([name, found]) => (found.length > 0 ? name : []));
const arrival = (record, messageId) => record.arrivals.find((candidate) => candidate.messageId === messageId);
const reword = (record, messageId, from, to) => {
  arrival(record, messageId).body = arrival(record, messageId).body.replace(from, to);
};

/** Runs of the group's members by turns, `gap` milliseconds apart. */
const addRuns = ({ arrivals }, count, gap, ref, cost?) => {
  for (let n = 0; n < count; n++) {
    const body = JSON.stringify({ id: `chore-${n}`, ref: ref ?? `issue-${n}` });
    arrivals.push({
      integration: GROUP.members[n % 2],
      messageId: `run-${n}`,
      body,
      at: n * gap,
      accepted: true,
      cost,
    });
  }
};

const DAMAGE: Record<string, Record<string, (record: any) => unknown>> = {
  'no acknowledged event lost': {
    'an event is missing': ({ events }) => events.pop(),
    'a payload has changed': ({ events }) => (events[1].payload.text = 'other'),
  },
  'no event stored twice': {
    'an event has a copy': ({ events }) => events.push({ ...events[1], id: 'copy' }),
    'an event was never sent': ({ sent }) => sent.shift(),
  },
  'one verdict each': {
    'an event has none': ({ activity }) => activity.pop(),
    'an event has two': ({ activity }) => activity.push(activity[0]),
  },
  'the right verdict': {
    'a blocked event is allowed': ({ activity }) => (activity[8].type = 'EVENT_ALLOWED'),
    'the wrong rule is named': ({ activity }) => (activity[8].matchedRule = activity[0].matchedRule),
    'an outdated version is used': ({ activity }) => (activity[9].configVersion = 1),
  },
  'every owed delivery made': {
    'a delivery never came': ({ arrivals }) => arrivals.pop(),
    'its only attempt failed': (record) => (arrival(record, 'pulled-0').accepted = false),
    'a step was skipped': (record) => reword(record, 'shaped-0', ',"shaped":true', ''),
    'a blocked event was sent': ({ arrivals, sent }) =>
      arrivals.push({ ...arrivals[0], messageId: 'extra', body: JSON.stringify(sent[0].happening) }),
  },
  'the same id and body on each attempt': {
    'a repeat has another id': ({ arrivals }) => arrivals.push({ ...arrivals[0], messageId: 'other' }),
    'a repeat has another body': ({ arrivals }) => arrivals.push({ ...arrivals[0], body: `${arrivals[0].body} ` }),
  },
  'order per issue kept': {
    'two deliveries change places': ({ arrivals }) => arrivals.unshift(...arrivals.splice(1, 1)),
    'a delivery overtakes a retry': ({ arrivals }) => {
      arrivals.push({ ...arrivals[0] });
      arrivals[0].accepted = false;
    },
    'a burst is reversed': (record) => {
      const burst = arrival(record, 'debounced-0');
      burst.body = JSON.stringify({ events: JSON.parse(burst.body).events.reverse() });
    },
  },
  'no budget exceeded': {
    'one delivery is a millisecond early': ({ arrivals }) => arrivals.at(-1).at--,
    'a retry is one run too many': ({ arrivals }) => arrivals.push({ ...arrivals.at(-1) }),
    'a group has one run too many': (record) => addRuns(record, GROUP.budget.limit + 1, 1, null, 0),
  },
  'no spending limit exceeded': {
    'one estimate too many stands': (record) => addRuns(record, GROUP.spend.limit + 1, 1, null),
  },
  'no limit for an issue exceeded': {
    'a stall of the clients is too short to explain it': (record) => {
      addRuns(record, GROUP.perIssue.limit + 1, 1000, 'a');
      record.arrivals.at(-1).earliest = 0;
    },
    'an issue has one run too many': (record) => addRuns(record, GROUP.perIssue.limit + 1, 1000, 'a'),
    'one release is followed by two runs': (record) => {
      addRuns(record, GROUP.perIssue.limit + 1, 1000, 'a');
      record.releases.push(record.arrivals.at(-1));
      record.arrivals.push({ ...record.arrivals.at(-1) });
    },
  },
  'one run at a time on an issue': {
    "a member starts during the other's run": (record) => addRuns(record, 2, GROUP.work - 1, 'a'),
  },
  'most runs dated exactly': {
    'the clients stall again and again': ({ arrivals }) => arrivals.forEach((each) => (each.earliest = each.at - 1000)),
  },
  'no gap or repeat for a subscriber': {
    'an entry is skipped': ({ subscribers }) => subscribers[0].received.splice(2, 1),
    'the last entry never comes': ({ subscribers }) => subscribers[1].received.pop(),
    'an entry comes twice': ({ subscribers: [{ received }] }) => received.push(received.at(-1)),
    'a cursor stands for another entry': ({ subscribers }) => (subscribers[0].received[1].eventId = '2'),
    'the log itself has a gap': (record) => {
      record.subscribers = [];
      record.activity.at(-1).cursor++;
    },
  },
  'events taken while a replica is frozen': {
    'the others waited': ({ freezes }) => freezes.push(false),
  },
  'no crash and no hang': {
    'a server ended': ({ mishaps }) => mishaps.push('A server ended unasked'),
  },
};

test('a sound record passes every check, and every check is tried below', () => {
  expect(check(soundRecord())).toEqual(Object.fromEntries(Object.keys(DAMAGE).map((name) => [name, []])));
});

test('a repeat with the same id and body is counted, and is no violation', () => {
  const record = soundRecord();
  const made = record.arrivals.length;
  record.arrivals.push({ ...record.arrivals[0]! });
  record.arrivals.unshift({ ...record.arrivals[0]!, accepted: false });
  expect(broken(record)).toEqual([]);
  expect(countDeliveries(record)).toEqual({ made, repeated: 1 });
});

test('runs that were read together after a stall of the clients may have come apart', () => {
  const record = soundRecord();
  const ending = new AbortController();
  const note = datingInto(record.arrivals, ending.signal);
  const run = { integration: 'reviewer', messageId: 'run', body: '{"ref":"a"}', accepted: true };
  note(run);
  note(run);
  expect(broken(record)).toContain('one run at a time on an issue');
  record.arrivals.splice(-2);
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 600);
  note(run);
  note(run);
  ending.abort();
  expect(broken(record)).not.toContain('one run at a time on an issue');
});

for (const [invariant, cases] of Object.entries(DAMAGE)) {
  test.for(Object.entries(cases))(`"${invariant}" fails when %s`, ([, damage]) => {
    const record = soundRecord();
    damage(record);
    expect(broken(record)).toContain(invariant);
  });
}
