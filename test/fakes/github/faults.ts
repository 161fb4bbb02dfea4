// The ways in which GitHub fails. Each gets the answer that the request would have had, and spoils it.

const SECONDARY = 'You have exceeded a secondary rate limit. Please wait a few minutes before you try again.';
const spent = (type) => ({ errors: [{ type, message: 'API rate limit exceeded for user ID 1.' }] });

export const FAULTS = {
  '500': ({ send }) => send(500, { message: 'Server Error' }),
  '502': ({ send }) => send(502, '<html>Bad gateway</html>', { 'content-type': 'text/html' }),
  '504': ({ send }) => send(504, { message: "We couldn't respond to your request in time." }),
  /** Status 200 with some of the data missing. */
  partial: ({ send, answer }) =>
    send(200, {
      data: JSON.parse(JSON.stringify(answer.data ?? {}), (_key, value) =>
        Array.isArray(value) ? value.map(() => null) : value,
      ),
      errors: [{ type: 'RESOURCE_LIMITS_EXCEEDED', message: 'Resource limits for this query exceeded.' }],
    }),
  /** No failure: the schema lets any entry of `nodes` be null. */
  holes: ({ send, answer }) =>
    send(
      200,
      JSON.stringify(answer, (key, value) => (key === 'nodes' && value ? [...value, null] : value)),
    ),
  /** Each page announces another, and gives no cursor for it. */
  endless: ({ send, answer }) =>
    send(
      200,
      JSON.stringify(answer, (key, value) => (key === 'pageInfo' ? { hasNextPage: true, endCursor: null } : value)),
    ),
  truncated: ({ send, answer }) => send(200, JSON.stringify(answer).slice(0, -5)),
  html: ({ send }) => send(200, '<html>Sign in</html>', { 'content-type': 'text/html' }),
  reset: ({ response }) => response.destroy(),
  hang: () => {},
  /** The headers arrive, and the body never ends. */
  stall: ({ response }) => response.writeHead(200, { 'content-type': 'application/json' }).write('{"data":'),
  /** To `redirectTo`. */
  redirect: ({ send, github }) => send(307, '', { location: github.redirectTo }),
  forbidden: ({ send }) =>
    send(200, { data: null, errors: [{ type: 'FORBIDDEN', message: 'Resource not accessible by integration' }] }),
  /** A classic token without a scope that the query needs. No data comes. */
  scopes: ({ send }) =>
    send(200, { errors: [{ type: 'INSUFFICIENT_SCOPES', message: 'Your token has not been granted the scopes.' }] }),
  /** A proxy that repeats the request's credential in its answer. */
  echo: ({ send, request }) => send(400, { message: `Bad header: ${request.headers.authorization}` }),
  'rate-limited': ({ send }) => send(200, spent('RATE_LIMITED'), { 'x-ratelimit-remaining': '0' }),
  /** The other spelling, with points apparently left. */
  'rate-limit': ({ send }) => send(200, spent('RATE_LIMIT'), { 'x-ratelimit-remaining': '12' }),
  'secondary-200': ({ send }) => send(200, { errors: [{ message: SECONDARY }] }, { 'retry-after': '30' }),
  'secondary-403': ({ send }) => send(403, { message: SECONDARY }, { 'retry-after': '30' }),
  'secondary-429': ({ send }) => send(429, { message: SECONDARY }, { 'retry-after': '30' }),
  /** A mutation, when too much has been written. */
  'too-quick': ({ send }) => send(200, { errors: [{ type: 'UNPROCESSABLE', message: 'was submitted too quickly' }] }),
  /** No Retry-After, and no points left. */
  'secondary-spent': ({ send }) => send(403, { message: SECONDARY }, { 'x-ratelimit-remaining': '0' }),
  'secondary-bare': ({ send }) => send(403, { message: SECONDARY }),
};

export type Fault = keyof typeof FAULTS;

const restSpent = ({ send }) => send(403, { message: 'API rate limit exceeded.' }, { 'x-ratelimit-remaining': '0' });

/** Where REST says the same in another way. */
export const REST_FAULTS: Partial<typeof FAULTS> = {
  forbidden: ({ send }) => send(403, { message: 'Resource protected by organization SAML enforcement.' }),
  scopes: ({ send }) => send(403, { message: 'Resource not accessible by personal access token' }),
  'rate-limited': restSpent,
  'rate-limit': restSpent,
  'secondary-200': FAULTS['secondary-403'],
};
