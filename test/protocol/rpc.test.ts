import { once } from 'node:events';
import { describe, expect, it, vi } from 'vitest';
import { DumpError } from '../../src/core/base/errors.ts';
import { ProgressMeter } from '../../src/protocol/progress.ts';
import { Peer } from '../../src/protocol/rpc.ts';
import { channelTo } from '../support/session.ts';

function connect(handlers) {
  const server = new Peer(
    channelTo(() => client),
    handlers,
  );
  const client = new Peer(
    channelTo(() => server),
    {},
  );
  return { client, server };
}

describe('Peer', () => {
  it('delivers every part, thins progress, and ends with the result', async () => {
    const { client } = connect({
      count(to, job) {
        for (let done = 1; done <= to; done++) job.onProgress({ task: 'Counting', done });
        for (let part = 1; part <= to; part++) job.onPart(part);
        return 'end';
      },
    });
    const [onPart, onProgress] = [vi.fn(), vi.fn()];
    expect(await client.call('count', 50, { onPart, onProgress })).toBe('end');
    expect(onPart.mock.calls.flat()).toEqual(Array.from({ length: 50 }, (_, at) => at + 1));
    expect(onProgress.mock.calls[0]).toEqual([{ task: 'Counting', done: 1 }]);
    expect(onProgress.mock.calls.length).toBeLessThan(50);
  });

  it('carries the code and the details of an error', async () => {
    const error = new DumpError('truncated', 'It ends.', {
      offset: 2 ** 40,
      entry: { id: 7, label: 'TABLE t' },
    });
    const caught = await connect({ fail: () => Promise.reject(error) })
      .client.call('fail', null)
      .catch((thrown) => thrown);
    expect(caught).toBeInstanceOf(DumpError);
    expect([caught.code, caught.describe()]).toEqual([error.code, error.describe()]);
  });

  it.each(['missing', 'constructor', '__proto__', 'toString'])('refuses the method %s', async (method) => {
    await expect(connect({}).client.call(method, null)).rejects.toMatchObject({ code: 'usage' });
  });

  it('cancels through a relay', async () => {
    const stopped = vi.fn();
    const far = connect({
      wait: (_, job) => (job.onPart('started'), once(job.signal, 'abort').then(stopped)),
    });
    const near = connect({ relay: (_, job) => far.client.call('wait', null, job) });
    const controller = new AbortController();
    const call = near.client.call('relay', null, {
      signal: controller.signal,
      onPart: () => controller.abort(),
    });
    await expect(call).rejects.toMatchObject({ code: 'cancelled' });
    await vi.waitFor(() => expect(stopped).toHaveBeenCalled());
  });

  it('rejects pending and later calls when the other side is gone', async () => {
    const { client } = connect({ wait: () => new Promise(() => {}) });
    const pending = client.call('wait', null);
    client.close(new Error('gone'));
    await expect(pending).rejects.toThrow('gone');
    await expect(client.call('wait', null)).rejects.toThrow('gone');
  });

  it('delivers events until the listener leaves', async () => {
    const { client, server } = connect({ ping: () => null });
    const heard = [];
    const leave = client.on('news', (payload) => heard.push(payload));
    server.emit('news', 1);
    await client.call('ping', null);
    leave();
    server.emit('news', 2);
    await client.call('ping', null);
    expect(heard).toEqual([1]);
  });
});

describe('ProgressMeter', () => {
  it('gives a rate and the time left once there is enough to go by', () => {
    const meter = new ProgressMeter();
    const at = (mebibytes) => ({ task: 'Reading', done: mebibytes * 2 ** 20, total: 100 * 2 ** 20 });
    expect(meter.describe(at(10), 0)).toBe('10%');
    expect(meter.describe(at(30), 2000)).toBe('30% · 10.0 MiB/s · 7 s left');
    expect(meter.describe({ task: 'Sorting', done: 1200, unit: 'rows' }, 3000)).toBe('1,200 rows');
    expect(meter.describe({ task: 'Indexing', done: 0 }, 4000)).toBe('');
  });
});
