// Package sparse holds sparse matrices and a direct solver for the symmetric
// positive definite ones that lattices give.
//
// [Dissect] chooses a permutation P, [Analyse] works out the structure of L in
//
//	P A P' = L L'
//
// and [Analysis.Factor] computes L for any number of matrices with that
// pattern. A [Factor] solves A X = B, and gives the entries of A^-1 that lie on
// the pattern of A and the product C A^-1 C' for a sparse C.
//
// The factorisation is multifrontal: columns of L with nearly the same rows are
// eliminated together in one dense matrix, a front, which hands its Schur
// complement to its parent in a tree. See J. W. H. Liu, "The multifrontal method
// for sparse matrix solution: theory and practice", SIAM Review 34 (1992).
package sparse
