import MarkdownIt, { type Token } from 'markdown-it';

/** Four times the longest comment that GitHub takes. */
const MAX_CHARACTERS = 262_144;
const MAX_QUOTE_LOOKAHEAD = 50_000;

/** Not an email address, a path or a team (`@org/team`). Managed accounts have an underscore in their login. */
const MENTION = /(?<![\w@/`])@([a-z\d][\w-]{0,38})(?![\w-]|\/\w)/gi;
const SILENCING_TAG = /^<(\/?)(?:a|blockquote|code|pre)[\s>]/i;

const markdown = new MarkdownIt('commonmark');

// Each quote looks ahead for unmarked lines that continue it, which takes quadratic time on text made for the
// purpose. Once the allowance is spent, an unmarked line ends its quote.
markdown.block.ruler.before(
  'code',
  'quote_lookahead',
  (state, _start, _end, isLookahead) => {
    if (!isLookahead) return false;
    const spent = Number(state.env.lookahead ?? 0) + 1;
    state.env.lookahead = spent;
    return spent > MAX_QUOTE_LOOKAHEAD;
  },
  { alt: ['blockquote'] },
);

function* flatten(tokens: Token[]): Generator<Token> {
  for (const token of tokens) {
    if (token.type === 'html_block') yield* flatten(markdown.parseInline(token.content, {}));
    else if (token.type === 'inline') yield* token.children ?? [];
    else yield token;
  }
}

/** By lower-case login, as first written. */
function mentionsIn(text: string): Map<string, string> {
  const logins = new Map<string, string>();
  if (!text.includes('@')) return logins;
  let quotes = 0;
  let tags = 0;
  for (const token of flatten(markdown.parse(text.slice(0, MAX_CHARACTERS), {}))) {
    if (token.tag === 'blockquote' || token.tag === 'a') {
      quotes += token.nesting;
    } else if (token.type === 'html_inline') {
      const tag = SILENCING_TAG.exec(token.content);
      if (tag) tags = Math.max(0, tags + (tag[1] ? -1 : 1));
    } else if (token.type === 'text' && quotes === 0 && tags === 0) {
      for (const [, login = ''] of token.content.matchAll(MENTION)) {
        if (!logins.has(login.toLowerCase())) logins.set(login.toLowerCase(), login);
      }
    }
  }
  return logins;
}

/** The logins that Markdown text mentions outside quotes, code and links, less those that `previous` did. */
export function newMentions(text: string, previous = ''): string[] {
  const logins = mentionsIn(text);
  if (logins.size > 0) for (const login of mentionsIn(previous).keys()) logins.delete(login);
  return [...logins.values()];
}
