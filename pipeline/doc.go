// Package pipeline turns users' files into models, maps and scores, in stages whose tasks all go through one queue:
//
//	ingest -> tally, sample -> fit -> (plan) -> route -> check -> solve -> preview -> merge -> (report, manifest)
//
// The coordinator does only the steps in brackets. [Run], [Fit], [Plan] and [Validate] are its commands, and
// [WorkConfig] makes a worker. A local run is the same thing with an embedded server and workers in its own process.
//
// Recovery follows from four invariants:
//
//   - A stage's brief says all that its tasks depend on, the checksums of their input files included, and is stored
//     under its own digest. A task and its files are named by that digest, so results from other inputs, settings or
//     plans are never mistaken for this run's.
//   - A task is a function of its brief and its number. Running it twice writes the same bytes.
//   - A task writes its receipt last. It is done if its receipt and the files listed there pass their checksums.
//   - The manifest is removed before any other result changes, and written after all of them.
//
// So resuming a run, and repairing one that met a damaged file, are both just going through the stages again.
package pipeline
