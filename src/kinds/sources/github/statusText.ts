// The status comment as Markdown.
import type { StatusComment } from '../comments.js';

/** It counts only at the very start, so that a reply which quotes the comment is still heard. */
export function markIn(body: string): string | undefined {
  return /^<!-- sluice:status ([\da-f]{12}) -->/.exec(body)?.[1];
}

/** Nothing in a code span is markup, a mention or a reference. Only as many backticks as opened it can end it. */
function code(text: string): string {
  const fence = '`'.repeat(Math.max(0, ...(text.match(/`+/g) ?? []).map(({ length }) => length)) + 1);
  return `${fence} ${text} ${fence}`;
}

export function statusMarkdown({ mark, lines }: StatusComment): string {
  const paragraphs = lines.flatMap(({ name, status, link, summary }) => [
    `\`${name}\`: ${status}${link === null ? '' : ` <${link}>`}`,
    ...(summary === null ? [] : [`Summary: ${code(summary)}`]),
  ]);
  return [`<!-- sluice:status ${mark} -->\n**Sluice status**`, ...paragraphs].join('\n\n');
}
