// Templates that clang 17 and later mangle with their constraints and their parameters' kinds.
template <class T>
concept Small = sizeof(T) <= 8;
template <bool, class T = void> struct enable_if {
};
template <class T> struct enable_if<true, T> {
	using type = T;
};

namespace shop
{
template <Small T> T price(T x)
{
	return x;
}
template <class T>
requires(sizeof(T) > 2) T tax(T x)
{
	return x;
}
template <class T> T late(T x) requires(sizeof(T) < 9)
{
	return x;
}
template <auto N> long fixed()
{
	return N;
}
template <class T, typename enable_if<(sizeof(T) < 9), int>::type = 0> T chosen(T x)
{
	return x;
}
template <Small... T> int many(T...)
{
	return 0;
}
template <Small T> int (*picker(T))(char)
{
	return nullptr;
}
template <Small T> int each(T x)
{
	return [](Small auto y) { return (int)y; }(x);
}

struct Cart {
	int total(this Cart &self, int)
	{
		return 0;
	}
	template <Small T> Cart(T)
	{
	}
	template <Small T> bool operator<(T) const
	{
		return false;
	}
	template <Small T> operator T() const
	{
		return 0;
	}
};
} // namespace shop

int main()
{
	using namespace shop;
	Cart cart(1);
	long converted = cart;
	return price(1) + tax(2L) + late('a') + fixed<3>() + chosen(4) + many() + many(1, 'a') +
	       !picker(5) + each(6) + cart.total(7) + (cart < 8) + converted;
}
