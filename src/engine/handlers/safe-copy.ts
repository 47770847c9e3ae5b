import { toUtf8 } from '../../core/base/bytes.ts';
import { DumpError } from '../../core/base/errors.ts';
import type { Job } from '../../core/base/job.ts';
import type { Suggestion } from '../../core/features/mask/suggest.ts';
import { checkTarget } from '../../node/output.ts';
import { LARGE_OBJECTS, type MaskChoices } from '../../protocol/safe-copy.ts';
import { sessionState, type DumpSession } from '../dump-session.ts';
import type { CallHandlers, OutputHandlers, TrustedHandlers } from '../handler.ts';

const MAX_SHOWN = 300;

// The word lists are large, and most sessions mask nothing.
const masking = (): Promise<typeof import('../../node/safe-copy.ts')> => import('../../node/safe-copy.ts');

const suggested = sessionState<{ suggestion?: Suggestion }>(() => ({}));

async function suggestionOf(session: DumpSession, job: Job): Promise<Suggestion> {
  return (suggested(session).suggestion ??= await (await masking()).suggestRules(session.archive, job));
}

async function rulesOf(session: DumpSession, choices: MaskChoices, job: Job): Promise<string> {
  const suggestion = await suggestionOf(session, job);
  const columns = suggestion.columns.map((column) => {
    const chosen = choices[column.name];
    if (chosen === undefined || chosen === column.mask) return column;
    if (chosen !== null && !column.fitting.includes(chosen))
      throw new DumpError('usage', `"${chosen}" does not suit ${column.name}.`);
    return { ...column, mask: chosen ?? undefined, reason: undefined };
  });
  const largeObjects = choices[LARGE_OBJECTS] === 'keep' ? 'keep' : suggestion.largeObjects;
  return (await masking()).formatRules({ ...suggestion, columns, largeObjects });
}

export const safeCopyCalls: CallHandlers<'mask'> = {
  async 'mask.suggest'(session, _, job) {
    const { columns, largeObjects: mask } = await suggestionOf(session, job);
    return [
      ...columns,
      ...(mask ? [{ name: LARGE_OBJECTS, type: '', mask, fitting: ['erase', 'keep'] }] : []),
    ];
  },

  async 'mask.preview'(session, choices, job) {
    const examples = await (
      await masking()
    ).preview(session.archive, await rulesOf(session, choices, job), job);
    return Object.fromEntries(
      [...examples].map(([name, { before, after }]) => [
        name,
        { before: before.slice(0, MAX_SHOWN), after: after?.slice(0, MAX_SHOWN) ?? null },
      ]),
    );
  },
};

export const safeCopyOutputs: OutputHandlers<'mask'> = {
  async *'mask.rules'(session, choices, job) {
    yield toUtf8(await rulesOf(session, choices, job));
  },
};

export const trustedSafeCopyCalls: TrustedHandlers<'mask'> = {
  'mask.check': async ({ archive }, { rules }, job) => (await masking()).checkRules(archive, rules, job),
  async 'mask.write'(session, { rules, secret, path, protect }, job) {
    // The save dialog has asked about overwriting.
    checkTarget(path, { sources: protect, overwrite: true });
    const warnings: string[] = [];
    const options = { rules, secret, overwrite: true, onDraft: session.onDraft };
    const copy = await (
      await masking()
    ).writeSafeCopy(session.dump, session.path, path, options, {
      ...job,
      onNotice: ({ message }) => warnings.push(message),
    });
    return [...copy.summary(), ...warnings];
  },
};
