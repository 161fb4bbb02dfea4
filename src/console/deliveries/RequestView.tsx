import type { ReactNode } from 'react';
import type { RequestFragment } from '../../generated/console/graphql.js';
import { CodeBlock } from '../ui/values.js';

export function RequestView({ request: { method, url, contentType, body } }: { request: RequestFragment }): ReactNode {
  const head = `${method} ${url ?? '(the address in the secret)'}`;
  return (
    <CodeBlock label="Request">{contentType ? `${head}\nContent-Type: ${contentType}\n\n${body}` : head}</CodeBlock>
  );
}
