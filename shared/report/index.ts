import type { RunState } from '../journal/fold';
import type { Assessment, Choices, Plan } from '../model';
import { diagnosisDocument } from './diagnosis';
import { toHtml } from './html';
import { diagnosisJson, runJson } from './json';
import { toMarkdown } from './markdown';
import { runbookDocument } from './plan';
import { printableJson } from './printable';
import { runDocument } from './run';

export type ReportFormat = 'html' | 'md' | 'json';

const RENDERERS = { html: toHtml, md: toMarkdown };

/** A run, at any point. It leaves out the connection options, whose `-e` values may be secret. */
export function renderReport(state: RunState, format: ReportFormat): string {
  return format === 'json' ? printableJson(runJson(state)) : RENDERERS[format](runDocument(state));
}

export function renderDiagnosis(assessment: Assessment, format: ReportFormat): string {
  if (format === 'json') return printableJson(diagnosisJson(assessment));
  return RENDERERS[format](diagnosisDocument(assessment));
}

/** A plan as Markdown, for a change ticket. */
export function renderRunbook(assessment: Assessment, choices: Choices, plan: Plan): string {
  return toMarkdown(runbookDocument(assessment, choices, plan));
}
