#include <algorithm>

#include "formula/language/library.hpp"

// Each has PyTorch's gradient too, also at a kink, at a tie and at zero.

namespace netkiln::formula {
namespace {

std::vector<Definition> arithmetic_functions() {
  return {{"neg|negative(x)", "x * -1"},
          {"subtract(x, other)", "x - other"},
          {"multiply(x, other)", "x * other"},
          {"divide|true_divide(x, other)", "x / other"},
          {"floor_divide(x, other)", "floor(x / other)"},
          {"remainder(x, other)", "x - floor(x / other) * other"},
          {"fmod(x, other)", "x - trunc(x / other) * other"},
          {"square(x)", "x * x"},
          {"reciprocal(x)", "1 / x"},
          {"rsqrt(x)", "1 / sqrt(x)"},
          {"exp2(x)", "exp(x * log(2))"},
          {"log2(x)", "log(x) / log(2)"},
          {"log10(x)", "log(x) / log(10)"},
          {"logit(x, eps=None)",
           "y = x if eps is None else clamp(x, eps, 1 - eps); log(y) - log1p(-y)"},
          {"xlogy(x, other)", "x * log(where((x == 0) & (other <= 0), 1, other))"},
          {"logaddexp(x, other)",
           "logsumexp(stack([x + zeros_like(other), other + zeros_like(x)], -1), -1)"},
          {"hypot(x, other)", "sqrt(x * x + other * other)"},
          {"lerp(x, end, weight)", "x + weight * (end - x)"},
          {"addcmul(x, tensor1, tensor2, value=1)", "x + value * tensor1 * tensor2"},
          {"erfc(x)", "1 - erf(x)"},
          {"tan(x)", "sin(x) / cos(x)"},
          {"sinc(x)", "y = pi * where(x == 0, 1, x); where(x == 0, 1, sin(y) / y)"},
          {"asin|arcsin(x)", "2 * atan(x / (1 + sqrt((1 - x) * (1 + x))))"},
          {"acos|arccos(x)", "pi / 2 - asin(x)"},
          {"arctan(x)", "atan(x)"},
          {"atan2|arctan2(x, other)",
           "is_steep = abs(x) > abs(other); side = where(x < 0, -1, 1)\n"
           "over = where(is_steep, x, where(other == 0, 1, other))\n"
           "angle = atan(where(is_steep, other, x) / over)\n"
           "where(is_steep, side * (pi / 2) - angle, angle + (other < 0) * side * pi)"},
          {"sinh(x)", "(expm1(x) - expm1(-x)) / 2"},
          {"cosh(x)", "(exp(x) + exp(-x)) / 2"},
          {"asinh|arcsinh(x)",
           "side = where(x < 0, -1, 1); side * log1p(side * x + x * x / (1 + sqrt(1 + x * x)))"},
          {"acosh|arccosh(x)", "log(x + sqrt((x - 1) * (x + 1)))"},
          {"atanh|arctanh(x)", "(log1p(x) - log1p(-x)) / 2"},
          {"sign|sgn(x)", "(x > 0) - (x < 0)"},
          {"ceil(x)", "-floor(-x)"},
          {"trunc|long|int(x)", "sign(x) * floor(abs(x))"},
          {"frac(x)", "x - trunc(x)"},
          {"minimum(x, other)", "-maximum(-x, -other)"},
          {"clamp|clip(x, min=None, max=None)",
           "y = x if min is None else where(x < min, min, x)\n"
           "y if max is None else where(y > max, max, y)"},
          {"clamp_min(x, min)", "clamp(x, min)"},
          {"clamp_max(x, max)", "clamp(x, None, max)"},
          {"gt(x, other)", "other < x"},
          {"ge(x, other)", "other <= x"},
          {"ne(x, other)", "(tensor(x) == other) == 0"},
          {"bool(x)", "x != 0"},
          {"logical_not(x)", "x == 0"},
          {"logical_and(x, other)", "abs(x * other) > 0"},
          {"logical_or(x, other)", "abs(x) + abs(other) > 0"},
          {"logical_xor(x, other)", "(x == 0) != (other == 0)"},
          {"isnan(x)", "x != x"},
          {"isinf(x)", "abs(x) == inf"},
          {"isfinite(x)", "abs(x) < inf"},
          {"nan_to_num(x, nan=0, posinf=3.4028234e38, neginf=-3.4028234e38)",
           "where(isnan(x), nan, where(x == inf, posinf, where(x == -inf, neginf, x)))"},
          {"masked_fill(x, mask, value)", "where(mask, value, x)"},
          {"float|contiguous|clone(x)", "tensor(x)"},
          {"to|type_as(x, other=None)", "x"}};
}

std::vector<Definition> activation_functions() {
  return {{"relu(x)", "where(x <= 0, 0, x)"},
          {"relu6(x)", "hardtanh(x, 0, 6)"},
          {"threshold(x, threshold, value)", "where(x <= threshold, value, x)"},
          {"leaky_relu(x, negative_slope=0.01)", "x * where(x > 0, 1, negative_slope)"},
          {"elu(x, alpha=1)", "where(x > 0, x, alpha * expm1(where(x > 0, 0, x)))"},
          {"celu(x, alpha=1)", "alpha * elu(x / alpha)"},
          {"selu(x)", "1.0507009873554805 * elu(x, 1.6732632423543772)"},
          {"gelu(x, approximate='none')",
           "x * (0.5 + 0.5 * erf(x * sqrt(0.5))) if approximate == 'none' else "
           "x * sigmoid(x * (sqrt(8 / pi) + sqrt(8 / pi) * 0.044715 * (x * x))) "
           "if approximate == 'tanh' else _refuse('approximate', approximate)"},
          {"silu(x)", "x * sigmoid(x)"},
          {"mish(x)", "x * tanh(softplus(x))"},
          {"glu(x, dim=-1)", "a, b = chunk(x, 2, dim); a * sigmoid(b)"},
          {"softplus(x, beta=1, threshold=20)",
           "y = x * beta; low = where(y > threshold, threshold, y)\n"
           "where(y > threshold, x, log1p(exp(low)) * (1 / beta))"},
          {"logsigmoid(x)", "-softplus(-x)"},
          {"softsign(x)", "x / (1 + abs(x))"},
          {"hardtanh(x, min_val=-1, max_val=1)",
           "where(x <= min_val, min_val, where(x >= max_val, max_val, x))"},
          {"hardsigmoid(x)", "hardtanh(x + 3, 0, 6) / 6"},
          {"hardswish(x)", "x * hardsigmoid(x)"},
          {"softshrink(x, lambd=0.5)", "where(abs(x) <= lambd, 0, x - sign(x) * lambd)"},
          {"hardshrink(x, lambd=0.5)", "where(abs(x) <= lambd, 0, x)"},
          {"tanhshrink(x)", "x - tanh(x)"},
          {"softmax(x, dim)", "y = exp(x - amax(x, dim, True).detach()); y / sum(y, dim, True)"},
          {"softmin(x, dim)", "softmax(-x, dim)"},
          {"log_softmax(x, dim)",
           "y = x - amax(x, dim, True).detach(); y - log(sum(exp(y), dim, True))"},
          {"dropout(x, p=0.5, training=True)",
           "x * ((rand_like(x) >= p) * (1 / (1 - p))) if training else x"},
          {"linear(x, weight, bias=None)", "x @ weight.T if bias is None else x @ weight.T + bias"},
          {"embedding(x, weight)", "weight[x]"},
          {"_affine(x, weight, bias)",
           "y = x if weight is None else x * weight; y if bias is None else y + bias"},
          {"layer_norm(x, normalized_shape, weight=None, bias=None, eps=1e-5)",
           "y = flatten(x, -len(normalized_shape)); y = y - mean(y, -1, True)\n"
           "_affine((y * rsqrt(mean(y * y, -1, True) + eps)).view_as(x), weight, bias)"},
          {"rms_norm(x, normalized_shape, weight=None, eps=1.1920929e-7)",
           "y = flatten(x, -len(normalized_shape))\n"
           "_affine((y * rsqrt(mean(y * y, -1, True) + eps)).view_as(x), weight, None)"},
          {"_attend(q, k, v, causal, p)",
           "n, t, h, d = q.shape; g = k.size(2)\n"
           "scores = einsum('ntgrd,nsgd->ngrts', q.reshape(n, t, g, h // g, d), k) / sqrt(d)\n"
           "scores = where(tril(ones(t, k.size(1))), scores, -inf) if causal else scores\n"
           "shares = dropout(softmax(scores, -1), p, training) if p else softmax(scores, -1)\n"
           "einsum('ngrts,nsgd->ntgrd', shares, v).reshape(n, t, h, -1)"},
          {"scaled_dot_product_attention(query, key, value, causal=False)",
           "attend(query.transpose(1, 2), key.transpose(1, 2), value.transpose(1, 2), causal)"
           ".transpose(1, 2)"},
          {"_rope(x, base)",
           "a, b = chunk(x, 2, -1); half = a.size(-1)\n"
           "angles = arange(x.size(1))[:, None, None] * base ** (-arange(half) / half)\n"
           "cat([a * cos(angles) - b * sin(angles), b * cos(angles) + a * sin(angles)], -1)"}};
}

std::vector<Definition> reducing_functions() {
  return {
      {"mean(x, dim=None, keepdim=False)", "_as_mean(sum(x, dim, keepdim) / _count(x, dim), x)"},
      {"var(x, dim=None, unbiased=True, keepdim=False, correction=None)",
       "y = x - mean(x, dim, True); lost = unbiased if correction is None else correction\n"
       "sum(y * y, dim, keepdim) / (_count(x, dim) - lost)"},
      {"var_mean(x, dim=None, unbiased=True, keepdim=False, correction=None)",
       "var(x, dim, unbiased, keepdim, correction), mean(x, dim, keepdim)"},
      {"_root(x)", "where(x == 0, 0, sqrt(where(x == 0, 1, x)))"},
      {"std(x, dim=None, unbiased=True, keepdim=False, correction=None)",
       "_root(var(x, dim, unbiased, keepdim, correction))"},
      {"prod(x, dim=None, keepdim=False)",
       "y, at = (flatten(x), 0) if dim is None else (x, dim)\n"
       "sum(_along(cumprod(y, at), at, -1, None), at, keepdim)"},
      {"amin(x, dim=None, keepdim=False)", "-amax(-x, dim, keepdim)"},
      {"argmax(x, dim=None, keepdim=False)",
       "argmax(flatten(x), 0) if dim is None else sum(_top(x, 1, dim), dim, keepdim)"},
      {"argmin(x, dim=None, keepdim=False)", "argmax(-x, dim, keepdim)"},
      {"topk(x, k, dim=-1, largest=True, sorted=True)",
       "index = _top(x if largest else -x, k, dim); _pair(gather(x, dim, index), index)"},
      {"sort(x, dim=-1, descending=False)", "topk(x, x.size(dim), dim, descending)"},
      {"argsort(x, dim=-1, descending=False)", "sort(x, dim, descending).indices"},
      {"_extreme(x, dim, keepdim, largest)",
       "values, index = topk(x, 1, dim, largest)\n"
       "_pair(sum(values, dim, keepdim), sum(index, dim, keepdim))"},
      {"max(x, dim=None, keepdim=False)",
       "amax(x) if dim is None else maximum(x, dim) if _is_tensor(dim) or x.ndim == 0 else "
       "_extreme(x, dim, keepdim, True)"},
      {"min(x, dim=None, keepdim=False)",
       "amin(x) if dim is None else minimum(x, dim) if _is_tensor(dim) or x.ndim == 0 else "
       "_extreme(x, dim, keepdim, False)"},
      {"any(x, dim=None, keepdim=False)", "sum(x != 0, dim, keepdim) > 0"},
      {"all(x, dim=None, keepdim=False)", "sum(x == 0, dim, keepdim) == 0"},
      {"logsumexp(x, dim, keepdim=False)",
       "top = amax(x, dim, True).detach(); top = where(isinf(top), 0, top)\n"
       "sum(log(sum(exp(x - top), dim, True)) + top, dim, keepdim)"},
      {"norm(x, p=2, dim=None, keepdim=False)",
       "_root(sum(x * x, dim, keepdim)) if p == 2 or p == 'fro' else "
       "amax(abs(x), dim, keepdim) if p == inf else sum(abs(x) ** p, dim, keepdim) ** (1 / p)"},
      {"vector_norm(x, ord=2, dim=None, keepdim=False)", "norm(x, ord, dim, keepdim)"},
      {"normalize(x, p=2, dim=1, eps=1e-12)", "x / clamp(norm(x, p, dim, True), eps)"},
      {"cosine_similarity(x1, x2, dim=1, eps=1e-8)",
       "sum(normalize(x1, 2, dim, eps) * normalize(x2, 2, dim, eps), dim)"},
      {"cdist(x1, x2, p=2)", "norm(x1[..., None, :] - x2[..., None, :, :], p, -1)"},
      {"pairwise_distance(x1, x2, p=2, eps=1e-6, keepdim=False)",
       "norm(x1 - x2 + eps, p, -1, keepdim)"},
      {"outer(x, vec2)", "x[:, None] * vec2"},
      {"_reduced(x, reduction)",
       "x if reduction == 'none' else mean(x) if reduction == 'mean' else "
       "sum(x) if reduction == 'sum' else _refuse('reduction', reduction)"},
      {"mse_loss(x, target, reduction='mean')", "_reduced((x - target) ** 2, reduction)"},
      {"l1_loss(x, target, reduction='mean')", "_reduced(abs(x - target), reduction)"},
      {"huber_loss(x, target, reduction='mean', delta=1)",
       "y = abs(x - target)\n"
       "_reduced(where(y < delta, y * y / 2, delta * (y - delta / 2)), reduction)"},
      {"smooth_l1_loss(x, target, reduction='mean', beta=1)",
       "_reduced(huber_loss(x, target, 'none', beta) / beta, reduction)"},
      {"binary_cross_entropy(x, target, reduction='mean')",
       "_reduced(-lerp(clamp(log1p(-clamp(x, None, 1 - 6e-8)), -100), "
       "log(clamp(x, 1e-38)), target), reduction)"},
      {"binary_cross_entropy_with_logits(x, target, reduction='mean', pos_weight=None)",
       "_reduced(softplus(x) - x * target if pos_weight is None else "
       "(1 - target) * softplus(x) + pos_weight * target * softplus(-x), reduction)"},
      {"_over_known(x, target, reduction)",
       "known = target != -100; y = x * known\n"
       "_as_mean(sum(y) / sum(known), y) if reduction == 'mean' else _reduced(y, reduction)"},
      {"_picked(x, target)", "-gather(x, 1, where(target == -100, 0, target)[:, None])[:, 0]"},
      {"nll_loss(x, target, reduction='mean')",
       "_over_known(_picked(x, target), target, reduction)"},
      {"cross_entropy(x, target, reduction='mean', label_smoothing=0)",
       "y = log_softmax(x, 1); is_soft = target.ndim == x.ndim\n"
       "own = -sum(y * target, 1) if is_soft else _picked(y, target)\n"
       "own = lerp(own, -mean(y, 1), label_smoothing) if label_smoothing else own\n"
       "_reduced(own, reduction) if is_soft else _over_known(own, target, reduction)"},
      {"kl_div(x, target, reduction='mean')",
       "y = xlogy(target, target) - target * x\n"
       "sum(y) / x.size(0) if reduction == 'batchmean' else _reduced(y, reduction)"}};
}

std::vector<Definition> arranging_functions() {
  return {
      {"len(x)", "size(x, 0)"},
      {"full(size, fill_value)", "expand(tensor(fill_value), size)"},
      {"zeros(*size)", "full(size, 0)"},
      {"ones(*size)", "full(size, 1)"},
      {"new_zeros(x, *size)", "zeros(size)"},
      {"new_ones(x, *size)", "ones(size)"},
      {"new_full(x, size, fill_value)", "full(size, fill_value)"},
      {"full_like(x, fill_value)", "full(size(x), fill_value)"},
      {"zeros_like(x)", "full_like(x, 0)"},
      {"ones_like(x)", "full_like(x, 1)"},
      {"rand_like(x)", "rand(size(x))"},
      {"bernoulli(x)", "rand_like(x) < x"},
      {"randn_like(x)", "randn(size(x))"},
      // Marsaglia and Tsang's method, which accepts 95% of its tries, for a shape one higher.
      {"_log_gamma_draw(a, size)",
       "d = a + 2 / 3; z = randn(*size, 8); v = clamp((1 + z / sqrt(9 * d)) ** 3, 1e-30)\n"
       "accepts = log(1 - rand(*size, 8)) < z * z / 2 + d - d * v + d * log(v)\n"
       "log(d * gather(v, -1, argmax(accepts, -1, True))[..., 0]) + log(1 - rand(size)) / a"},
      {"rand_beta(a, b, *size)", "sigmoid(_log_gamma_draw(a, size) - _log_gamma_draw(b, size))"},
      {"linspace(start, end, steps)",
       "start + arange(steps) * ((end - start) / where(tensor(steps) > 1, steps - 1, 1))"},
      {"eye(n, m=None)", "arange(n)[:, None] == arange(n if m is None else m)"},
      {"one_hot(x, num_classes)", "x[..., None] == arange(num_classes)"},
      {"_above_diagonal(x)", "arange(x.size(-1)) - arange(x.size(-2))[:, None]"},
      {"tril(x, diagonal=0)", "where(_above_diagonal(x) <= diagonal, x, 0)"},
      {"triu(x, diagonal=0)", "where(_above_diagonal(x) >= diagonal, x, 0)"},
      {"diagonal(x, offset=0, dim1=0, dim2=1)",
       "a, b = dim1 % x.ndim, dim2 % x.ndim; y = x.movedim(a, -1).movedim(b - (b > a), -1)\n"
       "_refuse('offset', offset) if offset else sum(where(eye(y.size(-2), y.size(-1)), y, 0), "
       "-1)"},
      {"diag_embed(x)", "where(eye(x.size(-1)), x[..., None], 0)"},
      {"diag(x)", "diag_embed(x) if x.ndim == 1 else diagonal(x)"},
      {"t(x)", "x.T"},
      {"_last_two_swapped(x)", "transpose(x, -1, -2)"},
      {"view_as|reshape_as(x, other)", "reshape(x, other.shape)"},
      {"expand_as(x, other)", "expand(x, other.shape)"},
      {"unflatten(x, dim, sizes)",
       "at = dim % x.ndim; reshape(x, *x.shape[:at], *sizes, *x.shape[at + 1:])"},
      {"narrow(x, dim, start, length)", "_along(_along(x, dim, start, None), dim, 0, length)"},
      {"select(x, dim, index)", "movedim(x, dim, 0)[index]"},
      {"index_select(x, dim, index)", "movedim(movedim(x, dim, 0)[index], 0, dim)"},
      {"take_along_dim(x, indices, dim)",
       "gather(x, dim, expand(indices, size(sum(x, dim, True) + indices)))"},
      {"roll(x, shifts, dims)",
       "cat([_along(x, dims, -shifts, None), _along(x, dims, None, -shifts)], dims)"},
      {"diff(x, n=1, dim=-1)",
       "_along(x, dim, 1, None) - _along(x, dim, None, -1) if n == 1 else _refuse('n', n)"},
      {"scatter_add(x, dim, index, src)", "x + _scatter(src, dim, index, x.size(dim))"},
      {"scatter(x, dim, index, src)",
       "hits = _scatter(1, dim, index, x.size(dim))\n"
       "where(hits > 0, _scatter(src, dim, index, x.size(dim)) / clamp(hits, 1), x)"}};
}

}  // namespace

std::vector<Definition> composite_functions() {
  std::vector<Definition> all;
  for (const auto family :
       {arithmetic_functions, activation_functions, reducing_functions, arranging_functions}) {
    std::ranges::move(family(), std::back_inserter(all));
  }
  return all;
}

}  // namespace netkiln::formula
