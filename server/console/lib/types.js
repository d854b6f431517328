// The parts of the API's replies that several views share. /openapi.json has them whole.

/**
 * @typedef {string | number | boolean} Label
 * @typedef {Label | null} Value
 * @typedef {Record<string, number | null>} Metrics
 * @typedef {{code: string, message: string}} Warning
 * @typedef {{edges: (number | string)[], counts: number[]}} Histogram
 * @typedef {{name: string, type: 'number' | 'category' | 'date' | 'sparse', missing: number}} Column
 * @typedef {{id: string, name: string, version: number, created_at: string, warnings: Warning[]}} Version
 * @typedef {Version & {rows: number, columns: Column[]}} Dataset
 */

/**
 * @typedef {object} Parameter
 * @property {string} name
 * @property {string[]} type
 * @property {unknown} [default]
 * @property {string[]} [choices]
 * @property {string[]} [suggestions] Offered, though other values may be typed.
 * @property {boolean} [required]
 * @property {boolean} [inert]
 * @property {string | null} [description]
 *
 * @typedef {{name: string, summary: string, task?: string, params: Parameter[]}} Component An estimator or a step.
 * @typedef {{step: string, params?: Record<string, unknown>, columns?: string[] | null}} Step
 */

/**
 * @typedef {{train?: Metrics, test: Metrics}} Scores
 * @typedef {{mean: Scores, std: Scores, fit_seconds: number, error: string | null}} Trial
 * @typedef {Trial & {estimator?: string, params?: Record<string, unknown>, steps?: Step[], score: number | null, weight?: number, folds?: number}} Candidate
 *
 * @typedef {object} ModelParts
 * @property {boolean} promoted
 * @property {string} estimator
 * @property {'classification' | 'regression'} task
 * @property {Record<string, unknown>} params
 * @property {string | null} dataset
 * @property {string | null} target
 * @property {string[]} features
 * @property {string | null} [weights]
 * @property {Step[]} steps
 * @property {{train_rows: number, test_rows: number} & Record<string, unknown>} split
 * @property {Label[] | null} classes
 * @property {Label | null} positive
 * @property {{value: number, rule: Record<string, unknown> | null} | null} [threshold]
 * @property {string | null} [target_transform]
 * @property {string} [revised_from]
 * @property {{train: Metrics | null, test: Metrics | null, baseline?: Metrics, undefined?: Record<string, Record<string, string>>}} metrics
 * @property {Candidate[]} [leaderboard]
 * @property {{scoring: string, score?: number | null}} [selection]
 * @property {number} fit_seconds
 *
 * @typedef {Version & ModelParts} ModelSummary
 * @typedef {{feature_names?: string[], coef?: number[] | number[][], intercept?: number | number[], feature_importances?: number[]}} Fitted
 * @typedef {ModelSummary & {fitted: Fitted}} Model
 * @typedef {Column & {typical?: Value, levels?: string[], min?: Value, max?: Value, text?: boolean}} Input
 * @typedef {{inputs: Input[], probabilities: boolean}} ModelSchema
 */

/**
 * @typedef {object} Job
 * @property {string} id
 * @property {string} kind
 * @property {string | null} name
 * @property {string | null} dataset
 * @property {string | null} target
 * @property {'queued' | 'running' | 'succeeded' | 'failed' | 'cancelled'} status
 * @property {number} progress
 * @property {string} created_at
 * @property {string[]} ran_on
 * @property {string} [waiting]
 * @property {Record<string, any>} [request] As it was sent. Not in lists.
 * @property {any} result Its shape follows from the kind.
 * @property {string | null} error
 * @property {string | null} field
 */

export {};
