import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Engine } from '../../src/engine/engine.ts';
import type { Calls, Outputs } from '../../src/protocol/api.ts';
import type { EngineSide, OpenRequest } from '../../src/protocol/engine.ts';
import {
  Peer,
  type Caller,
  type CallOptions,
  type Message,
  type ParamsOf,
  type PartOf,
  type ResultOf,
} from '../../src/protocol/rpc.ts';

/** Delivers as a real channel does: later, and through JSON. */
export function channelTo(receiver: () => { receive(message: Message): void }) {
  return (message: Message) => {
    const json = JSON.stringify(message);
    setImmediate(() => receiver().receive(JSON.parse(json)));
  };
}

/** Opens a dump in an engine in this process, with the index cache off, and without running a script. */
export async function openSession(path: string, options: Omit<OpenRequest, 'path'> = {}) {
  const engine = new Engine(channelTo(() => peer));
  const peer: Peer<Caller, EngineSide> = new Peer(
    channelTo(() => engine.peer),
    {},
  );
  const summary = await peer.call('open', { path, cache: false, asWritten: true, ...options });
  return {
    summary,
    /** For the calls that only the extension makes. */
    peer,
    close: () => engine.close(),

    call<M extends keyof Calls>(
      method: M,
      params: ParamsOf<Calls[M]>,
      job: CallOptions<PartOf<Calls[M]>> = {},
    ) {
      return peer.call('relay', { method, params }, job as CallOptions<unknown>) as Promise<
        ResultOf<Calls[M]>
      >;
    },

    /** The bytes that would be saved to a file. */
    async output<Name extends keyof Outputs>(name: Name, params: Outputs[Name], salvage = false) {
      const folder = mkdtempSync(join(tmpdir(), 'dumpscope-output-'));
      try {
        const path = join(folder, 'output');
        await peer.call('output.toFile', { output: { name, params } as never, salvage, path, protect: [] });
        return readFileSync(path);
      } finally {
        rmSync(folder, { recursive: true });
      }
    },
  };
}
