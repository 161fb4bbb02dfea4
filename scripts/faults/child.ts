import { spawn, type ChildProcess, type SpawnOptions } from 'node:child_process';
import { once } from 'node:events';
import { appendFileSync } from 'node:fs';

/** A process that the run started. What it prints goes to a log file, and the end of it is kept in `output`. */
export class Child {
  readonly #process: ChildProcess;
  /** The exit code, or null after a signal. */
  readonly exited: Promise<number | null>;
  output = '';
  isRunning = true;
  wasTold = false;

  constructor(command: string, args: string[], options: SpawnOptions, logFile: string) {
    this.#process = spawn(command, args, { ...options, stdio: ['ignore', 'pipe', 'pipe'] });
    for (const stream of [this.#process.stdout, this.#process.stderr]) {
      stream?.setEncoding('utf8').on('data', (text: string) => {
        this.output = (this.output + text).slice(-2000);
        appendFileSync(logFile, text);
      });
    }
    this.exited = once(this.#process, 'close').then(([code]) => {
      this.isRunning = false;
      return code;
    });
  }

  get pid(): number {
    return this.#process.pid!;
  }

  signal(signal: NodeJS.Signals): void {
    this.#process.kill(signal);
  }

  /** One that has not ended after 30 seconds is killed. */
  end(signal: NodeJS.Signals): Promise<number | null> {
    this.wasTold = true;
    this.signal(signal);
    const timer = setTimeout(() => this.signal('SIGKILL'), 30_000);
    return this.exited.finally(() => clearTimeout(timer));
  }
}
