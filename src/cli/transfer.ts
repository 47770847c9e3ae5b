import type { Dump } from '../core/archive/dump.ts';
import { describeFullRead } from '../core/base/url.ts';
import type { Console } from './command.ts';

/** For a command that reads all of a dump, which a URL makes slow and may make costly. */
export function announceFullRead({ transfer }: Dump, console: Console): void {
  if (transfer) console.warn(`This reads ${describeFullRead(transfer)} from the server.`);
}
