import type { Item, Repository } from './world.js';

const PEOPLE = ['ann', 'bob', 'cy', 'renovate[bot]', 'ghost'];
const TEXTS = ['Looks good', '/retest', '@agent please look', '> @agent\n\nthanks @bob', 'one more thing'];

/** A seeded source of numbers from 0 up to 1. */
export function seededRandom(seed: number) {
  let state = seed >>> 0;
  return () => (state = (Math.imul(state, 1_664_525) + 1_013_904_223) >>> 0) / 2 ** 32;
}

/** Does one thing that GitHub would allow, often to the same few items. It does not move the clock. */
export function actAtRandom(repository: Repository, random: () => number) {
  const pick = (list) => list[Math.floor(random() * list.length)];
  const by = pick(PEOPLE);
  const { items, world } = repository;
  if (items.length === 0 || random() < 0.2) {
    const options = { body: pick(TEXTS), labels: pick([[], ['bug']]), assignees: pick([[], [], ['bob']]) };
    repository[pick(['openIssue', 'openPull'])](by, options);
    return;
  }

  const item: Item = pick(random() < 0.5 ? items.slice(-3) : items);
  const otherText = (text) => pick(TEXTS.filter((each) => each !== text.body));
  const comment = pick(item.timeline.filter(({ type }) => type === 'IssueComment'));
  const [name, login] = [pick(['bug', 'agent']), pick(['ann', 'bob'])];
  const isOpenPull = item.isPull && item.state === 'OPEN';
  const pending = item.reviews.find(({ state }) => state === 'PENDING');
  const title = `Title ${world.happenings.length}`;
  // Polling cannot tell two edits by one person in one second from a single edit of two fields.
  const mayEdit = item.lastRandomEdit !== world.second;
  const edit = (fields) => {
    item.lastRandomEdit = world.second;
    item.edit(by, fields);
  };
  const toggleLabel = () => (item.labels.includes(name) ? item.unlabel(by, name) : item.label(by, name));
  const toggleAssignee = () => {
    // An assignment alone does not move `updatedAt` here, which polling notices only on recently updated items.
    if (item.updatedAt !== world.second) toggleLabel();
    return item.assignees.includes(login) ? item.unassign(by, login) : item.assign(by, login);
  };

  const actions = [
    () => item.comment(by, pick(TEXTS)),
    toggleLabel,
    toggleLabel,
    toggleAssignee,
    comment && (() => item.editComment(by, comment, otherText(comment))),
    mayEdit && (() => edit(pick([{ title }, { body: otherText(item) }, { title, body: otherText(item) }]))),
    item.state === 'OPEN' && (() => item.close(by)),
    item.state === 'CLOSED' && (() => item.reopen(by)),
    isOpenPull && random() < 0.3 && (() => item.merge(by)),
    isOpenPull && (() => item.push(by, { force: random() < 0.5 })),
    isOpenPull && (() => item.setDraft(by, !item.draft)),
    isOpenPull &&
      (() => item.review(by, { state: pick(['APPROVED', 'COMMENTED']), comments: pick([[], TEXTS.slice(0, 3)]) })),
    isOpenPull &&
      (() => (pending ? item.submitReview(pending, 'CHANGES_REQUESTED') : item.startReview(by, [pick(TEXTS)]))),
  ];
  pick(actions.filter(Boolean))();
}
