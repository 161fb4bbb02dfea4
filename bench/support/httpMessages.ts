import type { Socket } from 'node:net';

/**
 * Splits what a socket receives into HTTP/1.1 messages, each of which must state its length. The load generator and
 * the receiver share cores with what they measure, so they cannot afford a full HTTP stack.
 */
export function readMessages(socket: Socket, onMessage: (head: string, body: Buffer) => void): void {
  let unread: Buffer = Buffer.alloc(0);
  socket.setNoDelay().on('data', (chunk: Buffer) => {
    unread = unread.length > 0 ? Buffer.concat([unread, chunk]) : chunk;
    for (let blank; (blank = unread.indexOf('\r\n\r\n')) !== -1;) {
      const head = unread.toString('latin1', 0, blank);
      const length = /^content-length: (\d+)/im.exec(head)?.[1];
      if (length === undefined) return void socket.destroy(new Error(`A message has no Content-Length:\n${head}`));
      const end = blank + 4 + Number(length);
      if (unread.length < end) return;
      const body = unread.subarray(blank + 4, end);
      unread = unread.subarray(end);
      onMessage(head, body);
    }
  });
}
