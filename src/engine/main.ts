import { tmpdir } from 'node:os';
import { removeAbandonedFolders } from '../node/work-folder.ts';
import type { Message } from '../protocol/rpc.ts';
import { Engine } from './engine.ts';

/** Time for stopped jobs to remove their unfinished files. */
const GRACE_MS = 2000;

// A send can fail only when the parent has gone, which `disconnect` deals with.
const engine = new Engine((message) => process.send?.(message, undefined, undefined, () => undefined));

function shutDown(): void {
  setTimeout(() => process.exit(), GRACE_MS);
  void engine.close().finally(() => process.exit());
}

process.on('message', (message: Message) => engine.peer.receive(message));
process.once('disconnect', shutDown).once('SIGTERM', shutDown);
if (!process.connected) shutDown();
void removeAbandonedFolders(tmpdir());
