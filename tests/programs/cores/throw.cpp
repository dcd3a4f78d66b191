#include <stdexcept>

namespace shapes
{
template <typename T> struct Box {
	__attribute__((noinline)) void open(T)
	{
		throw std::runtime_error("empty");
	}
};
} // namespace shapes

int main(int argc, char **)
{
	shapes::Box<int>().open(argc);
}
