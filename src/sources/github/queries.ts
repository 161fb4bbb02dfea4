// Every query that polling sends. `nodes.ts` has the types of the answers.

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
  isTop: 'Boolean!',
};

/** GraphQL refuses a variable that is declared and not used. */
function operation(name: string, selection: string): string {
  const used = Object.entries(VARIABLES).filter(([variable]) => new RegExp(`\\$${variable}\\b`).test(selection));
  const declarations = used.map(([variable, type]) => `$${variable}: ${type}`).join(', ');
  return `query ${name}(${declarations}) { ${selection.replace(/\s+/g, ' ')} }`;
}

const PAGE = 'pageInfo { hasNextPage endCursor }';
const NEWEST_FIRST = 'orderBy: { field: UPDATED_AT, direction: DESC }';
const ACCOUNT = `{ __typename ... on Actor { login } ... on User { databaseId } ... on Bot { databaseId } }`;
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
  assignees: paged('assignees', '', USER),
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

function firstPages(parent: Parent): string {
  return Object.values<Paged>(CONNECTIONS[parent])
    .map((connection) => connection('first: $size'))
    .join(' ');
}

export function nextPageQuery(parent: Parent, field: string): string {
  const connection = (CONNECTIONS[parent] as Record<string, Paged>)[field]?.('first: $size after: $after');
  return operation('NextPage', `node(id: $id) { ... on ${parent} { ${connection} } }`);
}

const STUBS = `${PAGE} nodes {
  __typename id number updatedAt
  assignments: timelineItems(last: 1, itemTypes: [ASSIGNED_EVENT, UNASSIGNED_EVENT]) @include(if: $isTop) {
    nodes { ... on AssignedEvent { createdAt } ... on UnassignedEvent { createdAt } }
  }
}`;

/** One point, for 50 of each kind with their assignments or for 100 without. */
export const CHANGES = operation(
  'Changes',
  `repository(owner: $owner, name: $name) {
    id databaseId name nameWithOwner url isPrivate isFork isArchived owner { __typename login } defaultBranchRef { name }
    issues(first: $size, after: $issuesAfter, ${NEWEST_FIRST}) @include(if: $issues) { ${STUBS} }
    pulls: pullRequests(first: $size, after: $pullsAfter, ${NEWEST_FIRST}) @include(if: $pulls) { ${STUBS} }
  }`,
);

export const COMMENTS_CHECKED = 50;

function signs(events: Record<string, string>): string {
  return `lastEditedAt
    entries: timelineItems(last: 10, ${itemTypes(events)}) { totalCount nodes { ... on Node { id } } }
    latestComments: comments(first: ${COMMENTS_CHECKED}, ${NEWEST_FIRST}) { nodes { id updatedAt lastEditedAt } }`;
}

const ISSUE_SIGNS = signs(ISSUE_EVENTS);
const PULL_SIGNS = `${signs(PULL_EVENTS)} headRefOid
  submitted: reviews(last: 1, states: [APPROVED, CHANGES_REQUESTED, COMMENTED, DISMISSED]) { totalCount }`;

/** `checks.ts` counts these connections. */
export const CHECKS = operation(
  'Checks',
  `issues: nodes(ids: $issueIds) { ... on Issue { ${ISSUE_SIGNS} } }
  pulls: nodes(ids: $pullIds) { ... on PullRequest { ${PULL_SIGNS} } }
  reviews: nodes(ids: $reviewIds) { ... on PullRequestReview { comments(first: 1) { totalCount } } }
  texts: nodes(ids: $ids) { ... on Comment { body lastEditedAt userContentEdits(first: 1) { totalCount } } }`,
);

const ITEM = `__typename ${TEXT} number title state locked updatedAt closedAt lastEditedAt milestone { number title }`;

export const ITEMS = operation(
  'Items',
  `issues: nodes(ids: $issueIds) { ... on Issue {
    ${ITEM} stateReason ${firstPages('Issue')} ... @include(if: $withSigns) { ${ISSUE_SIGNS} }
  } }
  pulls: nodes(ids: $pullIds) { ... on PullRequest {
    ${ITEM} ${firstPages('PullRequest')} ... @include(if: $withSigns) { ${PULL_SIGNS} }
    isDraft mergedAt mergedBy ${ACCOUNT} additions deletions changedFiles
    baseRefName baseRefOid headRefName headRefOid headRepository { nameWithOwner isFork }
    commits(last: 1) { nodes { commit { oid committedDate author { name user ${USER} } } } }
    forcePushes: timelineItems(last: 1, itemTypes: [HEAD_REF_FORCE_PUSHED_EVENT]) {
      nodes { ... on HeadRefForcePushedEvent { ${FORCE_PUSH} } }
    }
  } }`,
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

/** Left to itself, `repositories` also lists those that the owner only collaborates on. */
export const REPOSITORIES = operation(
  'Repositories',
  `repositoryOwner(login: $owner) {
    repositories(first: 100, after: $after, ownerAffiliations: [OWNER], orderBy: { field: CREATED_AT, direction: ASC }) {
      ${PAGE} nodes { name }
    }
  }`,
);

/** For logins in the variables `login0`, `login1` and so on, which are also the names of the answers. */
export function permissionsQuery(count: number): string {
  const names = Array.from({ length: count }, (_, index) => `login${index}`);
  const fields = names.map(
    (name) => `${name}: collaborators(login: $${name}, first: 1) { edges { permission node { login } } }`,
  );
  const declarations = names.map((name) => `$${name}: String!`).join(', ');
  return `query Permissions($owner: String!, $name: String!, ${declarations}) {
    repository(owner: $owner, name: $name) { ${fields.join(' ')} }
  }`;
}
