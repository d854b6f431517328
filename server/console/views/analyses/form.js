import { requestForm } from '../../forms/request.js';
import { title } from '../../lib/format.js';
import { loadOpenApi } from '../../lib/openapi.js';
import { go, setting } from '../../lib/route.js';
import { earlierRequest } from '../../ui/job.js';
import { page, tabs } from '../../ui/layout.js';
import { notFound } from '../../ui/states.js';
import { compareForm } from './compare.js';

const QUESTIONS = new Map([
  ['cross_validation', 'How well does this model do, over several splits?'],
  ['search', 'Which parameters are best?'],
  ['learning_curve', 'Would more rows help?'],
  ['regression', 'Which terms matter, and how surely?'],
  ['mediation', 'Does x act on y through a third variable?'],
  ['moderation', "Does x's effect on y depend on a third variable?"],
  ['compare', 'Is one model really better than another?'],
]);

/** @param {string} wanted */
export async function analysisForm(wanted) {
  const schemas = (await loadOpenApi()).components.schemas.AnalysisRequest.oneOf ?? [];
  const kinds = schemas.map(({ properties }) => String(properties?.kind.enum?.[0]));
  const kind = wanted || kinds[0];
  if (!kinds.includes(kind)) return notFound();
  const dataset = setting('dataset');
  const earlier = await earlierRequest();
  const schema = schemas[kinds.indexOf(kind)];
  const initial = { ...earlier, dataset: dataset ?? earlier.dataset };
  const form = await (kind === 'compare'
    ? compareForm(schema, initial)
    : requestForm({
        schema,
        verb: 'Run',
        route: 'analyses',
        fixed: { kind },
        initial,
        then: ({ id }) => go(['analyses', id]),
      }));
  return page(
    { title: 'New analysis', summary: QUESTIONS.get(kind) },
    tabs(
      ['analyses', 'new'],
      kinds.map((key) => ({ key, title: title(key) })),
      kind,
      { dataset, job: setting('job') },
    ),
    form,
  );
}
