// Bounds the bodies that are in memory while they are sent. A delivery that does not fit waits, unread, for its turn.

const KB = 1024;
const MB = 1024 * KB;
/** Deliveries up to this size have a room of their own, which large ones to receivers that hang cannot fill. */
const SMALL = 256 * KB;
/** About what a request and its connection take besides the body. */
const OVERHEAD = 16 * KB;

type Leave = () => void;

/** First come, first served. Something larger than the room goes in alone. */
class Room {
  readonly #capacity: number;
  readonly #waiting = new Set<{ size: number; admit: () => void }>();
  #used = 0;

  constructor(capacity: number) {
    this.#capacity = capacity;
  }

  async enter(size: number): Promise<void> {
    if (this.#waiting.size === 0 && this.#fits(size)) this.#used += size;
    else await new Promise<void>((admit) => this.#waiting.add({ size, admit }));
  }

  leave(size: number): void {
    this.#used -= size;
    for (const next of this.#waiting) {
      if (!this.#fits(next.size)) break;
      this.#waiting.delete(next);
      this.#used += next.size;
      next.admit();
    }
  }

  #fits(size: number): boolean {
    return this.#used === 0 || this.#used + size <= this.#capacity;
  }
}

/** Waits until a body of this many characters may be read. Call the result once, when the body is let go. */
export type Entrance = (size: number) => Promise<Leave>;

export class SendingRoom {
  readonly #small = new Room(128 * MB);
  readonly #large = new Room(64 * MB);

  /** For one integration, which gets only a share, so that it alone cannot keep the others out. */
  entrance(): Entrance {
    const share = new Room(16 * MB);
    return async (size) => {
      const room = size <= SMALL ? this.#small : this.#large;
      await share.enter(size);
      await room.enter(size + OVERHEAD);
      return () => {
        room.leave(size + OVERHEAD);
        share.leave(size);
      };
    };
  }
}
