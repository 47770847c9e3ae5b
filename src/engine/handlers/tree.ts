import { plural } from '../../core/base/format.ts';
import { sessionState } from '../dump-session.ts';
import type { TrustedHandlers } from '../handler.ts';
import { EntrySearch } from '../tree/object-matches.ts';
import { targetOf } from '../tree/targets.ts';
import { Tree } from '../tree/tree.ts';

const tree = sessionState((session) => new Tree(session));
const search = sessionState((session) => new EntrySearch(session.archive));

export const treeCalls: TrustedHandlers<'tree'> = {
  'tree.children': (session, { order, path }) => tree(session).children(order, path),
  'tree.locate': (session, { order, entry }) => tree(session).locate(order, session.entry(entry)),
  'tree.selection': (session, { order, paths }) => tree(session).selection(order, paths),
  'tree.name'(session, { ids = [], schemas = [], database }) {
    const count = ids.length + schemas.length;
    if (count > 1) return plural(count, ids.length > 0 ? 'object' : 'schema');
    return ids[0] === undefined ? (schemas[0] ?? database ?? null) : session.entry(ids[0]).qualifiedName;
  },
  'tree.target': (session, { entry }) => targetOf(session.archive, session.entry(entry)),
  'tree.search': (session, { text, limit }) => search(session).find(text, limit),
};
