// The fenced blocks of the manual, and which of them a test has taken.
import { readdirSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';

export const PAGES = [
  'README.md',
  'CHANGELOG.md',
  ...readdirSync('docs').flatMap((name) => (name.endsWith('.md') ? `docs/${name}` : [])),
  ...readdirSync('examples').map((name) => `examples/${name}/README.md`),
];

export const FENCED = /^ *(`{3,}|~{3,})(.*?)\n(.*?)^ *\1$/gms;

export const BLOCKS = PAGES.flatMap((page) =>
  [...readFileSync(page, 'utf8').matchAll(FENCED)].map(([, , language, text]) => ({
    page,
    language: language!,
    text: text!,
    isTaken: false,
  })),
);

/** Takes the page's blocks that `fits` picks. */
export function take(page: string, fits: (block: (typeof BLOCKS)[number]) => boolean): string[] {
  const found = BLOCKS.filter((block) => block.page === page && fits(block));
  for (const block of found) block.isTaken = true;
  return found.map(({ text }) => text);
}

/** A test of the page's examples. Each of `marks` is text that only one of them has, and `run` is given those. */
export function example(page: string, title: string, marks: string[], run: (...texts: any[]) => unknown) {
  const found = marks.map((mark) => take(page, ({ text }) => text.includes(mark)));
  test(`${page}: ${title}`, async () => {
    for (const [index, texts] of found.entries()) expect(texts, `blocks with "${marks[index]}"`).toHaveLength(1);
    await run(...found.flat());
  });
}

/** The example with a local address or path in place of the reader's. */
export function swap(text: string, swaps: Record<string, string>): string {
  for (const [written, local] of Object.entries(swaps)) {
    expect(text).toContain(written);
    text = text.replaceAll(written, local);
  }
  return text;
}

export const linesOf = (text: string): string[] => text.trim().split('\n');
