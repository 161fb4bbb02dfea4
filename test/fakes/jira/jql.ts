// Enough JQL to catch a wrong query: precedence, quoting, time zones and ordering behave as in Jira.

const TOKEN = /"(?:\\.|[^"\\])*"|[<>!]=|[()=,<>]|[^\s()=,<>!"]+|\S/g;
const COMPARE = {
  '=': (a, b) => (Array.isArray(a) ? a.includes(b) : a === b),
  '!=': (a, b) => a !== b,
  '>=': (a, b) => a >= b,
  '>': (a, b) => a > b,
  '<=': (a, b) => a <= b,
  '<': (a, b) => a < b,
};

/** Gives `matches(row)`, and `sortKey(row)` as numbers to sort upwards. Throws what Jira would refuse. */
export function parseJql(jql) {
  const tokens = jql.match(TOKEN) ?? [];
  const take = (word) => tokens[0]?.toLowerCase() === word && tokens.shift();

  function clause() {
    if (take('(')) {
      const inner = anyOf();
      if (!take(')')) throw new Error("Error in the JQL Query: Expecting ')'.");
      return inner;
    }
    const [field, operator, raw] = tokens.splice(0, 3);
    if (
      !['project', 'labels', 'status', 'summary', 'created', 'updated'].includes(field) ||
      !COMPARE[operator] ||
      !raw
    ) {
      throw new Error(`Field '${field}' does not exist or you do not have permission to view it.`);
    }
    const quoted = raw.startsWith('"');
    let value = quoted ? raw.slice(1, -1).replace(/\\(.)/g, '$1') : raw;
    // A quoted date is in the account's time zone.
    if (field === 'created' || field === 'updated') value = quoted ? Date.parse(`${value} -0800`) : Number(value);
    return (row) => COMPARE[operator](row[field], value);
  }
  function joined(word, part, method) {
    const parts = [part()];
    while (take(word)) parts.push(part());
    return (row) => parts[method]((test) => test(row));
  }
  const anyOf = () => joined('or', () => joined('and', clause, 'every'), 'some');

  if (/^\s*(order\s|$)/i.test(jql)) throw new Error('Unbounded JQL queries are not allowed here.');
  const matches = anyOf();
  const order = [];
  if (take('order') && take('by')) {
    do order.push({ field: tokens.shift(), sign: take('desc') ? -1 : (take('asc'), 1) });
    while (take(','));
  }
  if (tokens.length > 0) throw new Error(`Error in the JQL Query: did not expect '${tokens[0]}'.`);
  if (order.length === 0) order.push({ field: 'updated', sign: -1 });
  const sortKey = (row) => [
    ...order.map(({ field, sign }) => sign * row[field === 'key' ? 'number' : field]),
    row.number,
  ];
  return { matches, sortKey };
}

export function compareKeys(a, b) {
  return a.map((value, index) => value - b[index]).find((difference) => difference !== 0) ?? 0;
}
