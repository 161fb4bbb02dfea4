// A Vite plugin that puts a compressed copy beside each asset, for the server to send. Fonts are compressed already.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';

export function gzipAssets() {
  return {
    name: 'gzip-assets',
    writeBundle({ dir }, bundle) {
      for (const name of Object.keys(bundle)) {
        if (!name.startsWith('assets/') || name.endsWith('.woff2')) continue;
        writeFileSync(join(dir, `${name}.gz`), gzipSync(readFileSync(join(dir, name))));
      }
    },
  };
}
