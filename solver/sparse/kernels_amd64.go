package sparse

//go:generate go run -C gen . -out ../kernels_amd64.s -stubs ../stubs_amd64.go -pkg sparse

var narrowBlocks = []block{
	{4, forward4AVX2, backward4AVX2, multiply4AVX2},
	{2, forward2AVX2, backward2AVX2, multiply2AVX2},
	{1, forward1AVX2, backward1AVX2, multiply1AVX2},
}

var kernelSets = map[string]*kernelSet{
	"avx512": {
		blocks: append([]block{
			{32, forward32AVX512, backward32AVX512, multiply32AVX512},
			{16, forward16AVX512, backward16AVX512, multiply16AVX512},
			{8, forward8AVX512, backward8AVX512, multiply8AVX512},
		}, narrowBlocks...),
		scatterAdd: scatterAdd8AVX512,
		gather:     gather8AVX512,
		copyRows:   copyRows6AVX2,
	},
	"avx2": {
		blocks:     append([]block{{8, forward8AVX2, backward8AVX2, multiply8AVX2}}, narrowBlocks...),
		scatterAdd: scatterAdd8AVX2,
		gather:     gather8AVX2,
		copyRows:   copyRows6AVX2,
	},
}
