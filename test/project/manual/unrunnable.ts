// The examples that no test can run whole. Each title gives the reason, and each test checks what it can.
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { example, linesOf } from './blocks.js';
import { openShell } from './shell.js';

const read = (path) => readFileSync(path, 'utf8');
const { scripts } = JSON.parse(read('package.json'));

/** Each npm script exists, and the files that read its options know every one of them, and every value. */
function checkScripts(commands, ...parsers: string[]) {
  const known = parsers
    .map(read)
    .join()
    .split(/[^\w-]+/);
  for (const line of linesOf(commands)) {
    const [, name, given = ''] = /^npm (?:run )?(\S+)(?: -- ([^#]*))?/.exec(line)!;
    if (name !== 'ci') expect(scripts).toHaveProperty([name]);
    for (const path of scripts[name!]?.match(/\S+\.[mc]?[jt]s\b/g) ?? []) expect(existsSync(path), path).toBe(true);
    expect(known).toEqual(expect.arrayContaining(given.match(/\S+/g) ?? []));
  }
}

example('README.md', 'npm ci needs the registry, and npm test is this run', ['npm ci'], async (commands) => {
  checkScripts(commands);
  const [, demo, start] = linesOf(commands);
  const shell = openShell({ PORT: '0' });
  const { output } = shell.start(start!, { cwd: '.' });
  expect(await shell.run(demo!, { cwd: '.' })).toContain('RUN_STARTED');
  await expect.poll(() => output.stdout).toContain('listening on http://127.0.0.1:');
  expect(readdirSync(join(shell.folder, '.sluice'))).toContain('sluice.db');
});

example('docs/performance.md', 'the benchmark takes 20 minutes', ['npm run bench'], (commands) =>
  checkScripts(commands, 'bench/main.ts'),
);

example('docs/faults.md', 'a fault run takes minutes, so CI runs a short one', ['npm run faults'], (commands) =>
  checkScripts(commands, 'scripts/faults/main.ts', 'scripts/faults/sabotage.ts'),
);

example('docs/deployment.md', 'Docker needs an engine', ['docker build'], (commands) => {
  const [, tag, port, volume, image] = /-t (\S+) \.\n.* -p \S+:(\d+) -v \w+:(\S+) .* (\S+)\n/.exec(commands)!;
  expect(image).toBe(tag);
  expect(linesOf(read('Dockerfile'))).toEqual(expect.arrayContaining([`EXPOSE ${port}`, `VOLUME ${volume}`]));
});

async function givenToKubectl(commands) {
  const shell = openShell();
  await shell.run(commands, { cwd: '.' });
  return read(join(shell.folder, 'kubectl'));
}

/** The commands make each key of a Secret that the manifests which they apply refer to. */
async function checkKustomization(commands) {
  const given = await givenToKubectl(commands);
  const [, folder] = /apply -k (\S+)/.exec(given)!;
  expect(readdirSync(folder!)).toContain('kustomization.yaml');
  const manifests = readdirSync(folder!)
    .map((name) => read(join(folder!, name)))
    .join('');
  const wanted = [...manifests.matchAll(/secretKeyRef: { name: (\S+), key: (\w+)/g)];
  expect(wanted).not.toEqual([]);
  for (const [, secret, key] of wanted) {
    expect(given).toContain(`create secret generic ${secret} `);
    expect(given).toMatch(new RegExp(`(^|--from-literal=)${key}=\\S`, 'm'));
  }
  return manifests;
}

example('docs/kubernetes.md', 'the controller needs a registry and a cluster', ['release'], async (command) => {
  expect(await givenToKubectl(command)).toMatch(/^#[^]*image: registry\.example\.com\/sluice:1\n/);
});

example('docs/kubernetes.md', 'the server needs a cluster', ['deploy/server'], async (commands) => {
  const [, name, port] = /port-forward service\/(\S+) \d+:(\d+)/.exec(commands)!;
  expect(await checkKustomization(commands)).toMatch(
    new RegExp(`kind: Service\nmetadata: { name: ${name} }\n(.+\n)*? +ports: .*port: ${port},`),
  );
});

example('examples/stream/README.md', 'the streams need a cluster', ['kubectl apply'], checkKustomization);
