// The status comment in Jira's two kinds of rich text. Neither can hide a mark, so it is in the heading.
import type { JsonObject } from '../../../model/json/json.js';
import type { StatusComment } from '../comments.js';

export function markIn(text: string): string | undefined {
  return /^Sluice status ([\da-f]{12})\b/.exec(text)?.[1];
}

const text = (words: string, mark?: JsonObject): JsonObject => ({
  type: 'text',
  text: words,
  ...(mark && { marks: [mark] }),
});

/** For Cloud. Jira turns an issue's key into a link anywhere but in code. */
export function statusDocument({ mark, lines }: StatusComment): JsonObject {
  const paragraphs = lines.flatMap(({ name, status, link, summary }) => [
    [
      text(name, { type: 'code' }),
      text(`: ${status}`),
      ...(link === null ? [] : [text(' '), text(link, { type: 'link', attrs: { href: link } })]),
    ],
    ...(summary === null ? [] : [[text('Summary: '), text(summary, { type: 'code' })]]),
  ]);
  const content = [[text(`Sluice status ${mark}`)], ...paragraphs].map((one) => ({ type: 'paragraph', content: one }));
  return { type: 'doc', version: 1, content };
}

/** For Data Center. Nothing can be escaped inside `noformat`, so a space of no width keeps the text from ending it. */
export function statusWiki({ mark, lines }: StatusComment): string {
  const paragraphs = lines.flatMap(({ name, status, link, summary }) => [
    `{{${name}}}: ${status}${link === null ? '' : ` [${link.replace(/[[\]{}|\\^]/g, encodeURIComponent)}]`}`,
    ...(summary === null ? [] : [`{noformat}\nSummary: ${summary.replace(/\{(?=noformat)/gi, '{\u200b')}\n{noformat}`]),
  ]);
  return [`Sluice status ${mark}`, ...paragraphs].join('\n\n');
}
