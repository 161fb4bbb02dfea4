import react from '@vitejs/plugin-react';
import { defineConfig } from 'vite';
import { graphiql } from './scripts/graphiql.mjs';
import { gzipAssets } from './scripts/gzipAssets.mjs';

export default defineConfig({
  root: 'src/console',
  // The server puts the path that it is served under in front of these.
  base: './',
  plugins: [react(), graphiql(), gzipAssets()],
  // The server puts a fresh nonce in its place on each page.
  html: { cspNonce: 'CSP_NONCE' },
  logLevel: 'warn',
  build: {
    outDir: '../../dist/console',
    emptyOutDir: true,
    // The Content-Security-Policy allows no data: addresses.
    assetsInlineLimit: 0,
    license: { fileName: 'licenses.md' },
    reportCompressedSize: false,
    chunkSizeWarningLimit: 1500,
  },
  // `npx vite` serves the console with hot reloading, in front of a server on the default port.
  server: { proxy: { '/graphql': { target: 'http://127.0.0.1:4000', ws: true } } },
});
