// The queries that read a repository's items. `nodes.ts` has the types of the answers.

const VARIABLES = {
  owner: 'String!',
  name: 'String!',
  size: 'Int!',
  since: 'DateTime',
  after: 'String',
  id: 'ID!',
  ids: '[ID!]!',
  issueIds: '[ID!]!',
  pullIds: '[ID!]!',
  reviewIds: '[ID!]!',
  withSigns: 'Boolean!',
  issues: 'Boolean!',
  pulls: 'Boolean!',
  issuesAfter: 'String',
  pullsAfter: 'String',
  withAssignments: 'Boolean!',
};

/** GraphQL refuses a variable that is declared and not used. */
export function operation(name: string, selection: string, more: Record<string, string> = {}): string {
  const used = Object.entries({ ...VARIABLES, ...more }).filter(([variable]) =>
    new RegExp(`\\$${variable}\\b`).test(selection),
  );
  const declarations = used.map(([variable, type]) => `$${variable}: ${type}`).join(', ');
  return `query ${name}(${declarations}) { ${selection.replace(/\s+/g, ' ')} }`;
}

/** The variables of a `repositoryQuery`, from `owner/name`. */
export function namesOf(repository: string): { owner?: string; name?: string } {
  const [owner, name] = repository.split('/');
  return { owner, name };
}

export function repositoryQuery(name: string, selection: string, more?: Record<string, string>): string {
  return operation(name, `repository(owner: $owner, name: $name) { ${selection} }`, more);
}

export const PAGE = 'pageInfo { hasNextPage endCursor }';
export const NEWEST_FIRST = 'orderBy: { field: UPDATED_AT, direction: DESC }';
/** Within `Actor`, the fragment on `Bot` is valid for a field of type `User` too. */
const ACCOUNT = '{ __typename ... on Actor { login ... on User { databaseId } ... on Bot { databaseId } } }';
const USER = '{ __typename login databaseId }';
const LABEL = '{ id name color description }';
const TEXT = `id fullDatabaseId url body createdAt authorAssociation author ${ACCOUNT}`;
const EVENT = `id createdAt actor ${ACCOUNT}`;
const FORCE_PUSH = `${EVENT} beforeCommit { oid } afterCommit { oid }`;

const ISSUE_EVENTS = {
  IssueComment: `${TEXT} lastEditedAt`,
  LabeledEvent: `${EVENT} label ${LABEL}`,
  UnlabeledEvent: `${EVENT} label ${LABEL}`,
  AssignedEvent: `${EVENT} assignee ${ACCOUNT}`,
  UnassignedEvent: `${EVENT} assignee ${ACCOUNT}`,
  ClosedEvent: `${EVENT} stateReason`,
  ReopenedEvent: EVENT,
  RenamedTitleEvent: `${EVENT} previousTitle currentTitle`,
};

const PULL_EVENTS = {
  ...ISSUE_EVENTS,
  MergedEvent: EVENT,
  HeadRefForcePushedEvent: FORCE_PUSH,
  BaseRefChangedEvent: `${EVENT} previousRefName currentRefName`,
  ReadyForReviewEvent: EVENT,
  ConvertToDraftEvent: EVENT,
  ReviewDismissedEvent: `${EVENT} previousReviewState review { id }`,
};

/** A connection's selection, given its paging arguments. */
type Paged = (paging: string) => string;

function paged(field: string, args: string, selection: string, more = ''): Paged {
  return (paging) => `${field}(${paging} ${args}) { ${PAGE} ${more} nodes ${selection} }`;
}

function itemTypes(events: Record<string, string>): string {
  const types = Object.keys(events).map((type) => type.replace(/\B[A-Z]/g, '_$&').toUpperCase());
  return `itemTypes: [${types.join()}]`;
}

function timeline(events: Record<string, string>): Paged {
  const fragments = Object.entries(events).map(([type, fields]) => `... on ${type} { ${fields} }`);
  return paged('timelineItems', `since: $since ${itemTypes(events)}`, `{ __typename ${fragments.join(' ')} }`);
}

const ITEM_CONNECTIONS = {
  labels: paged('labels', '', LABEL),
  assignees: paged('assignees: assignedActors', '', ACCOUNT),
  // The timeline goes by creation, so it does not show an old comment that was edited.
  comments: paged('comments', NEWEST_FIRST, '{ id updatedAt lastEditedAt }'),
};

const CONNECTIONS = {
  Issue: { ...ITEM_CONNECTIONS, timelineItems: timeline(ISSUE_EVENTS) },
  PullRequest: {
    ...ITEM_CONNECTIONS,
    timelineItems: timeline(PULL_EVENTS),
    // The timeline dates a review by when it was begun.
    reviews: paged('reviews', '', `{ ${TEXT} state submittedAt commit { oid } }`),
  },
  PullRequestReview: {
    comments: paged(
      'comments',
      '',
      `{ ${TEXT} path line diffHunk commit { oid } replyTo { fullDatabaseId } }`,
      'totalCount',
    ),
  },
  Comment: {
    userContentEdits: paged('userContentEdits', '', `{ editedAt deletedAt diff editor ${ACCOUNT} }`, 'totalCount'),
  },
};

export type Parent = keyof typeof CONNECTIONS;

/** Selections, by the name that each has in the answer. */
type Fields = Record<string, string>;

function select(fields: Fields, without: string[] = []): string {
  return Object.entries(fields)
    .flatMap(([name, selection]) => (without.includes(name) ? [] : selection))
    .join(' ');
}

function firstPages(parent: Parent, without: string[] = []): string {
  const connections = Object.entries<Paged>(CONNECTIONS[parent]).filter(([name]) => !without.includes(name));
  return connections.map(([, connection]) => connection('first: $size')).join(' ');
}

export function nextPageQuery(parent: Parent, field: string): string {
  const connection = (CONNECTIONS[parent] as Record<string, Paged>)[field]?.('first: $size after: $after');
  return operation('NextPage', `node(id: $id) { ... on ${parent} { ${connection} } }`);
}

const STUBS = `${PAGE} nodes {
  __typename id number updatedAt
  assignments: timelineItems(last: 1, itemTypes: [ASSIGNED_EVENT, UNASSIGNED_EVENT]) @include(if: $withAssignments) {
    nodes { ... on AssignedEvent { createdAt } ... on UnassignedEvent { createdAt } }
  }
}`;

export const REPOSITORY =
  'id databaseId name nameWithOwner url isPrivate isFork isArchived owner { __typename login } defaultBranchRef { name }';

/** One point, for 50 of each kind with their assignments or for 100 without. */
export const CHANGES = repositoryQuery(
  'Changes',
  `${REPOSITORY}
  issues(first: $size, after: $issuesAfter, ${NEWEST_FIRST}) @include(if: $issues) { ${STUBS} }
  pulls: pullRequests(first: $size, after: $pullsAfter, ${NEWEST_FIRST}) @include(if: $pulls) { ${STUBS} }`,
);

export const COMMENTS_CHECKED = 50;

function signs(events: Record<string, string>): Fields {
  return {
    lastEditedAt: 'lastEditedAt',
    entries: `entries: timelineItems(last: 10, ${itemTypes(events)}) { totalCount nodes { ... on Node { id } } }`,
    latestComments: `latestComments: comments(first: ${COMMENTS_CHECKED}, ${NEWEST_FIRST}) {
      nodes { id updatedAt lastEditedAt }
    }`,
  };
}

const ISSUE_SIGNS = signs(ISSUE_EVENTS);
const PULL_SIGNS = {
  ...signs(PULL_EVENTS),
  headRefOid: 'headRefOid',
  submitted: 'submitted: reviews(last: 1, states: [APPROVED, CHANGES_REQUESTED, COMMENTED, DISMISSED]) { totalCount }',
};

/** `rechecks.ts` counts these connections. */
export const RECHECKS = operation(
  'Checks',
  `issues: nodes(ids: $issueIds) { ... on Issue { ${select(ISSUE_SIGNS)} } }
  pulls: nodes(ids: $pullIds) { ... on PullRequest { ${select(PULL_SIGNS)} } }
  reviews: nodes(ids: $reviewIds) { ... on PullRequestReview { comments(first: 1) { totalCount } } }
  texts: nodes(ids: $ids) { ... on Comment { body lastEditedAt userContentEdits(first: 1) { totalCount } } }`,
);

const ITEM = `__typename ${TEXT} number title state locked updatedAt closedAt lastEditedAt milestone { number title }`;

const PULL_DETAILS = {
  baseRefOid: 'baseRefOid',
  commits: `commits(last: 1) { nodes { commit { oid committedDate author { name user ${USER} } } } }`,
  forcePushes: `forcePushes: timelineItems(last: 1, itemTypes: [HEAD_REF_FORCE_PUSHED_EVENT]) {
    nodes { ... on HeadRefForcePushedEvent { ${FORCE_PUSH} } }
  }`,
};

/** `without` names fields to leave out. Those that every event needs stay. */
export function itemsQuery(without: string[]): string {
  const shared = (parent: Parent, itsSigns: Fields): string =>
    `${ITEM} ${firstPages(parent, without)} ... @include(if: $withSigns) { ${select(itsSigns, without)} }`;
  return operation(
    'Items',
    `issues: nodes(ids: $issueIds) { ... on Issue { ${shared('Issue', ISSUE_SIGNS)} stateReason } }
    pulls: nodes(ids: $pullIds) { ... on PullRequest {
      ${shared('PullRequest', PULL_SIGNS)} ${select(PULL_DETAILS, without)} isDraft mergedAt mergedBy ${ACCOUNT}
      baseRefName headRefName headRefOid headRepository { nameWithOwner isFork }
    } }`,
  );
}

export const FIGURES = operation(
  'Figures',
  'nodes(ids: $ids) { ... on PullRequest { additions deletions changedFiles } }',
);

export const REVIEW_COMMENTS = operation(
  'ReviewComments',
  `nodes(ids: $ids) { ... on PullRequestReview { id ${firstPages('PullRequestReview')} } }`,
);

export const EDITS = operation(
  'Edits',
  `nodes(ids: $ids) {
    ... on Comment { id body lastEditedAt includesCreatedEdit editor ${ACCOUNT} ${firstPages('Comment')} }
    ... on IssueComment { ${TEXT} }
  }`,
);
