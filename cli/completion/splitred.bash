# Bash completion for splitred. It needs nothing from the bash-completion package.
# shellcheck shell=bash

_splitred_offer() {
    mapfile -t COMPREPLY < <(compgen -P "${3-}" -W "$1" -- "$2")
}

_splitred() {
    local ops='sum asum sumsq norm dot mean rms var std skew kurtosis min max range absmin absmax argmin argmax count nans infs nonzero
        cov corr slope cosine dist reldist maxdiff argdiff ulps differ median distinct p25 p50 p75 p90 p99'
    local dtypes='f64 f32 f16 bf16 f8e4m3 f8e5m2 f8e4m3fnuz f8e5m2fnuz f8e8m0
        int8 i16 i32 i64 uint8 u16 u32 u64 bool c64 c128 decimal'
    local commands='describe rle diff counts hist merge info plan'
    local switches='--header-in --no-header-in --concat --total --skip-nan --check-finite --with-name --no-name
        --header --index --hex --partial --profile --progress --quiet --verbose --help --version --stack --abs
        --bitwise --all --no-decode --header-comment --no-comments --no-quotes --keep-empty-rows
        --comments --no-align --coords'
    local with_file='--layout --offsets --keys --group --with --gather --where --weights --output'
    local with_word='--dtype --shape --order --endian --offset --strides --from --compression --separator --skip-lines
        --select --axis --every --missing --ddof --min-length --to --out-dtype --shard --device --threads --runs
        --chunk --memory --repeat --exclude --slice --keep --rollup --atol --rtol --decimal
        --method --bins --range --edges --only --totals --rename --transpose --fail-if --sel --date-format'
    local current=${COMP_WORDS[COMP_CWORD]} option='' has_command='' word i
    COMPREPLY=()

    # Bash splits --to=json into three words.
    for ((i = 1; i < COMP_CWORD; i++)); do
        word=${COMP_WORDS[i]}
        if [[ $word == = ]]; then
            option=${COMP_WORDS[i - 1]}
        elif [[ -n $option ]]; then
            option=
        elif [[ $word == -[loj] || " $with_file $with_word " == *[[:space:]]"$word"[[:space:]]* ]]; then
            option=$word
        elif [[ $word != -* ]]; then
            has_command=yes
        fi
    done
    if [[ $current == = ]]; then
        option=${COMP_WORDS[COMP_CWORD - 1]}
        current=
    fi

    case $option in
    --dtype) _splitred_offer "$dtypes" "$current" ;;
    --order) _splitred_offer 'C F' "$current" ;;
    --endian) _splitred_offer 'little big' "$current" ;;
    --from) _splitred_offer 'raw fortran npy npz safetensors torch gguf netcdf hdf5 zarr parquet arrow text' "$current" ;;
    --compression) _splitred_offer 'auto none gzip zlib zstd' "$current" ;;
    --to) _splitred_offer 'text json npy npz raw csv netcdf safetensors' "$current" ;;
    --only) _splitred_offer 'floats integers numbers 1d 2d 3d' "$current" ;;
    --totals) _splitred_offer 'drop keep' "$current" ;;
    --out-dtype) _splitred_offer 'f16 bf16 f32 f64' "$current" ;;
    --method) _splitred_offer 'linear lower higher' "$current" ;;
    --device) _splitred_offer 'auto cpu gpu' "$current" ;;
    --shard) _splitred_offer auto "$current" ;;
    '')
        if [[ $current == -* ]]; then
            _splitred_offer "$switches $with_file $with_word" "$current"
        elif [[ -z $has_command && $current == *,* ]]; then
            _splitred_offer "$ops" "${current##*,}" "${current%,*},"
        elif [[ -z $has_command ]]; then
            _splitred_offer "$ops $commands" "$current"
        else
            compopt -o default 2>/dev/null
        fi
        ;;
    *) [[ $option != -[lo] && " $with_file --profile " != *" $option "* ]] || compopt -o default 2>/dev/null ;;
    esac
    return 0
}

complete -F _splitred splitred
