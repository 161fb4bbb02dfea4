import { collectDefaultMetrics, Counter, Gauge, Registry } from 'prom-client';

/** A value for each of the metric's labels, and then the number. */
export type Sample = [...string[], number];

export const METRICS_HEADERS = { 'content-type': Registry.PROMETHEUS_CONTENT_TYPE };

/** Made at the first scrape, and once: its observers of the event loop cost CPU while idle, and cannot be stopped. */
let processRegistry: Registry | undefined;

/** One scrape's metrics, in a registry of their own: a gauge that could not be read is absent rather than stale. */
export class MetricsPage {
  readonly #registry = new Registry();

  /** Samples with the same labels are added up. */
  add(name: string, help: string, samples: number | Sample[], ...labelNames: string[]): void {
    const options = { name: `sluice_${name}`, help, labelNames, registers: [this.#registry] };
    const metric = name.endsWith('_total') ? new Counter(options) : new Gauge(options);
    if (typeof samples === 'number') metric.inc(samples);
    else for (const sample of samples) metric.labels(...(sample.slice(0, -1) as string[])).inc(sample.at(-1) as number);
  }

  /** The sources that this process should be reading. The lag is null while it cannot. */
  addBrokers(lags: [source: string, lag: number | null][]): void {
    const connected = lags.map(([source, lag]): Sample => [source, Number(lag !== null)]);
    this.add('broker_connected', "Whether the source's broker is being read.", connected, 'source');
    const known = lags.filter(([, lag]) => lag !== null) as Sample[];
    this.add('broker_lag_messages', 'Messages at the broker that have not been answered.', known, 'source');
  }

  /** With those of the process, in Prometheus's text format. */
  text(): Promise<string> {
    if (!processRegistry) collectDefaultMetrics({ register: (processRegistry = new Registry()) });
    return Registry.merge([this.#registry, processRegistry]).metrics();
  }
}
